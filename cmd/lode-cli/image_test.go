package main

import (
	"image"
	"image/png"
	"strings"
	"testing"

	"github.com/lode-agent/lode/provider/scripted"
)

// picture returns the path of a PNG file of 4 by 3 pixels.
func (u *user) picture() string {
	var data strings.Builder
	u.must(png.Encode(&data, image.NewGray(image.Rect(0, 0, 4, 3))))
	return u.write(data.String())
}

func TestRunAttachesImages(t *testing.T) {
	u := newUser(t)
	config := u.config(scripted.Say("Black."))
	u.lode("run", "--config", config, "--image", config, "Look.").exits(2).says(config, "not a PNG")
	u.lode("run", "--resume", "abcd", "--answer", "yes", "--image", config).exits(2).says("not with --answer")
	id := u.lode("run", "--config", config, "--image", u.picture(), "Look.").exits(0).after("session")
	u.lode("session", "log", id).exits(0).prints("[user]\nLook.\n[image] image/png, 4×3, 1 kB\n")
}
