package terminal

import (
	"fmt"
	"io"
	"math"

	"github.com/lode-agent/lode/lode"
)

// WritePruned writes a table of what [lode.Engine.Prune] did with opts, and the total.
func WritePruned(w io.Writer, items []lode.Pruned, opts lode.PruneOptions) error {
	verb, loss := "freed", "dropped "
	if opts.DryRun {
		verb, loss = "would free", "would drop "
	}
	var rows [][]string
	var total int64
	for _, item := range items {
		name := item.Path
		if item.Session != "" {
			name = fmt.Sprintf("%.12s", item.Session)
		}
		row := []string{verb, byteSize(item.Bytes), string(item.Kind), name}
		switch {
		case item.Kept != "" && item.Unpublished != "":
			row = []string{"kept", "", string(item.Kind), name, item.Kept + ": " + item.Unpublished}
		case item.Kept != "":
			row = []string{"kept", "", string(item.Kind), name, item.Kept}
		case item.Unpublished != "":
			row = append(row, loss+item.Unpublished)
		}
		rows, total = append(rows, row), total+item.Bytes
	}
	return writeTable(w, append(rows, []string{verb, byteSize(total), "in all"}))
}

func byteSize(bytes int64) string {
	if bytes < 1<<10 {
		return fmt.Sprintf("%d B", bytes)
	}
	power := min(int(math.Log2(float64(bytes)))/10, 4)
	return fmt.Sprintf("%.1f %ciB", float64(bytes)/float64(int64(1)<<(10*power)), " KMGT"[power])
}
