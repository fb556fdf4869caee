"""Sources of sentences, and the lists of foods and parts to look for."""
