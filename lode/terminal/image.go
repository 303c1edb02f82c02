package terminal

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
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
// it reads ~/, and what terminals make of a dropped file: quotes, backslashes or a file URL.
func typedPath(text string) string {
	if _, err := os.Lstat(text); err == nil {
		return text
	}
	if last := len(text) - 1; last > 0 && text[0] == text[last] && strings.ContainsAny(text[:1], `'"`) {
		text = strings.ReplaceAll(text[1:last], `'\''`, "'")
	} else {
		text = backslashed.ReplaceAllString(text, "$1")
	}
	if u, err := url.Parse(text); err == nil && u.Scheme == "file" {
		return u.Path
	}
	if rest, ok := strings.CutPrefix(text, "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	return text
}

const pictureExt = `\.(?:png|jpe?g|gif|webp)`

var (
	// pictureName matches a text in quotes, or a word, that ends as the name of a picture does.
	pictureName = regexp.MustCompile(`(?i)(?:^|[\s(])('(?:[^'\n]|'\\'')*` + pictureExt + `'|"[^"\n]*` + pictureExt + `")|` +
		`((?:\\.|[^\s\\])+` + pictureExt + `)(\w|\.\w)?`)
	pictureEnd = regexp.MustCompile(`(?i)` + pictureExt + `$`)
)

// picturesIn returns the files that exist of those that a message names as pictures.
func picturesIn(text string) (paths []string) {
	var words []string
	for _, found := range pictureName.FindAllStringSubmatch(text, -1) {
		if quoted, word, more := found[1], found[2], found[3]; more == "" {
			words = append(words, quoted+word, strings.TrimLeft(word, "(`'\""))
		}
	}
	if whole := strings.TrimSpace(text); pictureEnd.MatchString(whole) { // it may be one path, with spaces
		words = append(words, whole)
	}
	for _, word := range words {
		path := typedPath(word)
		if _, err := os.Stat(path); err == nil && !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	return paths
}

func imageLines(images []lode.Image) (lines []string) {
	for _, image := range images {
		lines = append(lines, fmt.Sprintf("[image] %v, %d kB", image, (image.Size+999)/1000))
	}
	return lines
}
