package repo

// SetPackLimit lets a test reach the limit on changes with a small file.
func (c *Checkout) SetPackLimit(bytes int64) { c.packLimit = bytes }
