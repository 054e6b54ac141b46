package views

// Upload is the first step.
type Upload struct {
	Wizard
	// The browser refuses a file over MaxBytes with TooLargeMessage, before it sends any of it.
	MaxBytes        int64
	TooLargeMessage string
}
