"""Any designs, from a run or not: picking, judging, drawing and downloading them."""
