"""The Program: what a front end issued, with operands as bytes. It knows nothing of Python or C++."""
