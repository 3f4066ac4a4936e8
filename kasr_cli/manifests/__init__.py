"""Reading and writing lhotse cut manifests."""
