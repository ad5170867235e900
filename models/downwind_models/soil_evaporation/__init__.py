"""Evaporation from frozen and thawing soil, by principal components and a swarm-tuned SVM."""
