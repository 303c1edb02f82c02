package wire

import (
	"encoding/base64"
	"errors"
	"strings"

	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/tool"
)

// MaxUploadBytes is the most base64 that the images of one message come to.
const MaxUploadBytes = tool.MaxImages * provider.MaxImageBytes / 3 * 4

// Upload is an image in a request.
type Upload struct {
	Data string `json:"data" jsonschema_description:"A PNG, JPEG, GIF or WebP file in base64, or a data: URL of one. Its type is told from its content."`
}

// Uploads encodes images for a request.
func Uploads(images []provider.Image) (uploads []Upload) {
	for _, image := range images {
		uploads = append(uploads, Upload{base64.StdEncoding.EncodeToString(image.Data)})
	}
	return uploads
}

// Bytes returns the image's file. Line breaks and missing padding do no harm.
func (u Upload) Bytes() ([]byte, error) {
	text := u.Data
	if strings.HasPrefix(text, "data:") {
		_, text, _ = strings.Cut(text, ";base64,")
	}
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(text, "=\r\n"))
	if err != nil || len(data) == 0 {
		return nil, errors.New("data must be a file in base64, or a data: URL in base64")
	}
	return data, nil
}
