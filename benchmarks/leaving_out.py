"""Scores a choice among designs on each site, when only the other sites were used to make it."""

import numpy as np


def show_choices(sites, scores, merit=np.asarray):
    """`scores` holds each design's array of (sites, measures). The first design wins a tie.

    `merit` puts one design's scores on a scale on which they can be averaged over sites.
    """
    names, table = list(scores), np.array(list(scores.values()))
    by_site = np.array([merit(each).mean(axis=1) for each in table])
    chosen = [np.delete(by_site, site, axis=1).mean(axis=1).argmax() for site in range(len(sites))]
    for site, design in enumerate(chosen):
        print(
            f"Without {sites[site]}, the choice is: {names[design]}. It scores", table[design, site].round(3)
        )
    print("Mean on the sites left out:", table[chosen, range(len(sites))].mean(axis=0).round(3))
    print("With all sites, the choice is:", names[by_site.mean(axis=1).argmax()])
