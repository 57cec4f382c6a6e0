"""What the papers claim in words, each as a measure with a range in which the claim is true."""
