package wire

import "io"

// A pieceReader reads pieces in order, and changes neither them nor their list.
type pieceReader struct {
	current []byte
	rest    [][]byte
}

func (r *pieceReader) Read(p []byte) (n int, err error) {
	for n < len(p) {
		if len(r.current) == 0 {
			if len(r.rest) == 0 {
				return n, io.EOF
			}
			r.current, r.rest = r.rest[0], r.rest[1:]
		}
		copied := copy(p[n:], r.current)
		r.current, n = r.current[copied:], n+copied
	}
	return n, nil
}

// Len is where retryablehttp takes the content length from.
func (r *pieceReader) Len() int {
	n := len(r.current)
	for _, piece := range r.rest {
		n += len(piece)
	}
	return n
}
