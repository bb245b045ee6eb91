"""What instructions cost, on the chip and in msKPP."""
