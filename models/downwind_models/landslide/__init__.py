"""Maps landslides in a satellite scene by K-means, chaos and particle swarm clustering."""
