"""The shape models of Nash and Williams, in PyTorch."""
