"""Each person's specific words and phrases, under the privacy rules."""
