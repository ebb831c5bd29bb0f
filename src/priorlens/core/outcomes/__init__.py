"""Which observations support a claim, and their probability: error rates, power, tipping result."""
