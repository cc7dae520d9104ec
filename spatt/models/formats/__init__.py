"""Model files: ours, SPatt's and MEME's."""
