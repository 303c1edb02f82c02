package terminal

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/tool"
)

// projectDir is where the paths of the session's tools start.
func projectDir(s lode.Status) string { return filepath.Join(s.Dir, cmp.Or(s.Path, s.Source.Path)) }

// mention spells a file's name as a message has it.
func mention(name string) string {
	if quoted := strconv.Quote(name); quoted != `"`+name+`"` || strings.Contains(name, " ") {
		return "@" + quoted
	}
	return "@" + name
}

var mentions = regexp.MustCompile(`(?:^|[\s(])@(?:("(?:[^"\\\n]|\\.)+")|(\S+))`)

// mentioned returns the files below dir that text names with @. Any other word, such as a decorator, is left alone.
func mentioned(text, dir string) (names []string) {
	for _, found := range mentions.FindAllStringSubmatch(text, -1) {
		unquoted, _ := strconv.Unquote(found[1])
		for _, name := range []string{cmp.Or(unquoted, found[2]), strings.TrimRight(found[2], punctuation)} {
			if info, err := os.Stat(filepath.Join(dir, name)); filepath.IsLocal(name) && err == nil && info.Mode().IsRegular() {
				if !slices.Contains(names, name) {
					names = append(names, name)
				}
				break
			}
		}
	}
	return names
}

// punctuation may follow a name in a sentence.
const punctuation = ".,;:!?)"

// filesHeading parts what the user wrote from the files that go with it.
const filesHeading = "\n\n<mentioned-files>\n"

// addFiles adds the files that a message mentions. They come from the session's own
// tool, so what the model may not read it does not get this way either.
func (c *chat) addFiles(msg *lode.Message) {
	const most = 10 // which at 50 kB each leave room in a message
	if c.status.Dir == "" {
		return
	}
	var files strings.Builder
	for i, name := range mentioned(msg.Text, projectDir(c.status)) {
		if i == most {
			c.say(c.block(yellow, "[lode] ", fmt.Sprintf("only the first %d files go with the message; the model can read the others", most)))
			break
		}
		arguments, _ := json.Marshal(map[string]string{"path": name}) // strings always encode
		result, err := c.session.Call(c.ctx, "read", arguments)
		if c.complain(err); err != nil || result.IsError { // the log's entry says why
			continue
		}
		fmt.Fprintf(&files, "<file path=%q>\n%s</file>\n", name, asLines(result.Content))
		if len(msg.Images)+len(result.Images) <= tool.MaxImages {
			msg.Images = slices.Concat(msg.Images, result.Images)
		}
	}
	if files.Len() > 0 {
		msg.Text += filesHeading + files.String() + "</mentioned-files>"
	}
}

// addPictures attaches those that a message names by their paths. One that cannot
// be attached does not hold up the message, which may well be about that.
func (c *chat) addPictures(msg *lode.Message) {
	for _, path := range picturesIn(msg.Text) {
		images, err := ReadImages(path)
		if err == nil && len(msg.Images) >= tool.MaxImages {
			err = fmt.Errorf("cannot attach %q: %w", path, errTooManyImages)
		}
		if err != nil {
			c.say(c.block(yellow, "[lode] ", err.Error()))
		} else if !slices.ContainsFunc(msg.Images, func(image lode.Image) bool { return image.ID == images[0].ID }) {
			msg.Images = slices.Concat(msg.Images, images)
		}
	}
}
