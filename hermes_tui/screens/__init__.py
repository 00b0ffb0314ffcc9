"""The tabs, their drilldowns, and the shell that holds them."""
