package terminal

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/tool"
)

// ReadImages reads the image files that a user named for one message. An error
// names the file, and says what is wrong with it.
func ReadImages(paths ...string) ([]lode.Image, error) {
	if len(paths) > tool.MaxImages {
		return nil, errTooManyImages
	}
	var images []lode.Image
	for _, path := range paths {
		image, err := readImage(path)
		if cause, ok := errors.AsType[*os.PathError](err); ok {
			err = cause.Err
		}
		if err != nil {
			return nil, fmt.Errorf("cannot attach %q: %w", path, err)
		}
		images = append(images, image)
	}
	return images, nil
}

var errTooManyImages = fmt.Errorf("a message can have at most %d images", tool.MaxImages)

func readImage(path string) (lode.Image, error) {
	switch info, err := os.Stat(path); {
	case err != nil:
		return lode.Image{}, err
	case !info.Mode().IsRegular(): // a pipe or a device might never end
		return lode.Image{}, errors.New("it is not a regular file")
	case info.Size() > provider.MaxImageBytes:
		return lode.Image{}, fmt.Errorf("it has %d bytes, and the limit is %d", info.Size(), provider.MaxImageBytes)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return lode.Image{}, err
	}
	return provider.NewImage(data)
}

var backslashed = regexp.MustCompile(`\\(.)`)

// typedPath returns the file that a user means. Unless one has just that name,
// it reads ~/, and the quotes or backslashes that terminals add to a dropped file.
func typedPath(text string) string {
	if _, err := os.Lstat(text); err == nil {
		return text
	}
	if last := len(text) - 1; last > 0 && text[0] == text[last] && strings.ContainsAny(text[:1], `'"`) {
		text = text[1:last]
	} else {
		text = backslashed.ReplaceAllString(text, "$1")
	}
	if rest, ok := strings.CutPrefix(text, "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	return text
}

func imageLines(images []lode.Image) (lines []string) {
	for _, image := range images {
		lines = append(lines, fmt.Sprintf("[image] %v, %d kB", image, (image.Size+999)/1000))
	}
	return lines
}
