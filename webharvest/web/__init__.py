"""URLs and character encodings, as browsers handle them."""
