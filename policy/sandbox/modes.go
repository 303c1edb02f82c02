package sandbox

// ExposesModes reports [Info.ExposesModes] for the box's commands.
func (b *Box) ExposesModes() bool { return b != nil && b.runner != nil && b.runner.Info().ExposesModes }
