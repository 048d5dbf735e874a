"""Models meet images: evidence, the search loop and the classifiers."""
