"""HTTP and the key-value store, under the names that the Spin SDK gives them."""
