package request

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/tool"
)

// MaxTextBytes bounds the text of one message.
const MaxTextBytes = 1 << 20

var keyPattern = regexp.MustCompile(`^[A-Za-z0-9_-]*$`)

// CheckKey checks a retry key, which may be empty.
func CheckKey(key string) error {
	if len(key) > 128 || !keyPattern.MatchString(key) {
		return errors.New("a retry key is 1 to 128 letters, digits, '_' or '-'")
	}
	return nil
}

// CheckText checks the text of a message.
func CheckText(text string) error {
	switch {
	case len(text) > MaxTextBytes:
		return fmt.Errorf("the message has %d bytes, and the limit is %d", len(text), MaxTextBytes)
	case strings.TrimSpace(text) == "":
		return errors.New("the message is blank")
	case !utf8.ValidString(text):
		return errors.New("the message is not valid UTF-8")
	}
	return nil
}

// CheckImages describes the images of a message afresh, trusting only their data.
func CheckImages(given []provider.Image) (images []provider.Image, err error) {
	if len(given) > tool.MaxImages {
		return nil, fmt.Errorf("%d images are more than the limit of %d", len(given), tool.MaxImages)
	}
	for i := range given {
		image, err := provider.NewImage(given[i].Data)
		if err != nil {
			return nil, fmt.Errorf("image %d: %w", i+1, err)
		}
		images = append(images, image)
	}
	return images, nil
}
