"""Lists of messages, in the forms that providers, libraries and training sets use."""
