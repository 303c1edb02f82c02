package acp

import (
	"encoding/base64"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/repo"
)

// paths are two spellings of a session's directory. They differ if the editor reached it through a link.
type paths struct{ cwd, real string }

// relative returns an absolute path from the session's directory, if it is inside.
func (p paths) relative(path string) (string, bool) {
	for _, dir := range []string{p.cwd, p.real} {
		if rel, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(rel) {
			return rel, true
		}
	}
	return path, false
}

// absolute returns a path that a model gave as the editor knows it.
func (p paths) absolute(path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(p.real, path)
	}
	if rel, inside := p.relative(path); inside {
		return filepath.Join(p.cwd, rel)
	}
	return path
}

// fileOf returns the path that a resource names, and what follows a #, such as the lines of a selection.
// Some editors escape nothing, or send a bare path, so a file of just that name comes first.
func fileOf(uri string) (path, fragment string, ok bool) {
	bare := strings.TrimPrefix(uri, "file://")
	path, fragment = bare, ""
	if i := strings.LastIndexByte(bare, '#'); !exists(bare) && i >= 0 {
		path, fragment = bare[:i], bare[i+1:]
	}
	if u, err := url.Parse(uri); err == nil && u.Scheme == "file" && !exists(path) {
		return u.Path, u.Fragment, true
	}
	return path, fragment, filepath.IsAbs(path)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil && filepath.IsAbs(path)
}

// mention returns a resource's name for the model: a file's is a path that its tools take.
func (p paths) mention(uri string) string {
	path, fragment, ok := fileOf(uri)
	if !ok {
		return uri
	}
	path, _ = p.relative(path)
	return strings.TrimSuffix(path+"#"+fragment, "#")
}

// mayBeSecret reports whether a file, or what it links to, is named like a secret. Editors attach whatever
// is open, so the model gets only the path of such a file, and reads it if the session may.
func (p paths) mayBeSecret(uri string) bool {
	path, _, ok := fileOf(uri)
	if !ok {
		return false
	}
	target, _ := filepath.EvalSymlinks(path) // it may never have been saved
	name, _ := p.relative(path)
	target, _ = p.relative(target)
	return repo.IsSecretName(name) || repo.IsSecretName(target)
}

// A draft is a message that is being put together from a prompt's blocks.
type draft struct {
	paths
	words, attached strings.Builder
	images          []lode.Image
}

// messageOf names each resource where the user put it, and has their texts follow the user's own.
func messageOf(blocks []sdk.ContentBlock, p paths) (lode.Message, error) {
	d := draft{paths: p}
	for _, block := range blocks {
		if err := d.add(block); err != nil {
			return lode.Message{}, err
		}
	}
	if strings.TrimSpace(d.words.String()) == "" && len(d.images) > 0 {
		d.words.WriteString("(see the image)")
	}
	return lode.Message{Text: d.words.String() + d.attached.String(), Images: d.images}, nil
}

func (d *draft) add(block sdk.ContentBlock) error {
	switch {
	case block.Text != nil:
		d.say(block.Text.Text)
	case block.Image != nil:
		return d.addImage(block.Image.Data)
	case block.ResourceLink != nil:
		d.say("@" + d.mention(block.ResourceLink.Uri))
	case block.Resource == nil:
		return invalidf("a prompt can have text, images and resources, but no audio")
	case block.Resource.Resource.TextResourceContents != nil:
		r := block.Resource.Resource.TextResourceContents
		d.say("@" + d.mention(r.Uri))
		if d.mayBeSecret(r.Uri) {
			return nil
		}
		fmt.Fprintf(&d.attached, "\n\n<attached name=%q>\n%s\n</attached>", d.mention(r.Uri), strings.TrimSuffix(strings.TrimPrefix(r.Text, "\ufeff"), "\n"))
	case block.Resource.Resource.BlobResourceContents != nil:
		r := block.Resource.Resource.BlobResourceContents
		if r.MimeType == nil || !strings.HasPrefix(*r.MimeType, "image/") {
			return invalidf("%.200s cannot be attached: it is neither text nor an image", d.mention(r.Uri))
		}
		d.say("@" + d.mention(r.Uri))
		return d.addImage(r.Blob)
	}
	return nil
}

// say keeps apart two blocks that would run into one word.
func (d *draft) say(text string) {
	const space = " \t\r\n"
	before := d.words.String()
	if before != "" && text != "" && !strings.ContainsAny(before[len(before)-1:], space) && !strings.ContainsAny(text[:1], space) {
		d.words.WriteByte(' ')
	}
	d.words.WriteString(text)
}

func (d *draft) addImage(encoded string) error {
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return invalidf("image %d: %w", len(d.images)+1, err)
	}
	d.images = append(d.images, lode.Image{Data: data})
	return nil
}
