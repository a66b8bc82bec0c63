"""Ask a person a question through Hermes, and get the answer whenever it comes."""
