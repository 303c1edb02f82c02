package terminal

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/internal/mention"
	"github.com/lode-agent/lode/tool"
)

// projectDir is where the paths of the session's tools start.
func projectDir(s lode.Status) string { return filepath.Join(s.Dir, cmp.Or(s.Path, s.Source.Path)) }

// asMention spells a file's name as a message has it.
func asMention(name string) string {
	if quoted := strconv.Quote(name); quoted != `"`+name+`"` || strings.Contains(name, " ") {
		return "@" + quoted
	}
	return "@" + name
}

// mentioned returns the session's files that text names with @, by their paths from the project's directory.
func mentioned(text string, s lode.Status) []string {
	project := filepath.Clean(cmp.Or(s.Path, s.Source.Path))
	names := mention.Files(text, s.Dir, project)
	for i := range names {
		names[i], _ = filepath.Rel(project, names[i]) // both are from the root
	}
	return names
}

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
	for i, name := range mentioned(msg.Text, c.status) {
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
