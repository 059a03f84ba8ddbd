"""What every part of groundspan shares: the data types, the contract, the store and the protocols."""
