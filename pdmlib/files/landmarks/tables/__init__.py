"""Tables of landmarks: from text to cells, from cells to a layout, and from that to shapes."""
