"""msKPP's idealised machine."""
