package terminal

import (
	"bytes"
	"image"
	"image/png"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/lode-agent/lode/provider"
)

func TestImagesAreAttachedOrRefusedWithTheCause(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Chdir(home)
	var picture bytes.Buffer
	if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 4, 3))); err != nil {
		t.Fatal(err)
	}
	for name, data := range map[string][]byte{"a b.png": picture.Bytes(), "text.png": []byte("text"), "big.png": make([]byte, provider.MaxImageBytes+1)} {
		if err := os.WriteFile(name, data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var c chat
	for _, typed := range slices.Repeat([]string{"a b.png", "'a b.png'", `a\ b.png`, "~/a b.png"}, 2) {
		if err := c.attach(typed); err != nil {
			t.Errorf("%s: %v", typed, err)
		}
	}
	if err := c.attach("a b.png"); err == nil || c.attached() != "8 images attached · " {
		t.Errorf("a ninth image gave %v, and %q", err, c.attached())
	}
	for path, want := range map[string]string{
		"none.png": `"none.png": no such file`, ".": "not a regular file", "text.png": "not a PNG", "big.png": "the limit is 3750000",
	} {
		if _, err := ReadImages(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", path, err, want)
		}
	}
}
