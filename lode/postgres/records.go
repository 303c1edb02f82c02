package postgres

import (
	"context"
	"iter"
	"math"
	"strconv"

	"github.com/jackc/pgx/v5"

	"github.com/lode-agent/lode/lode"
)

// Read implements [lode.Store].
func (s *Store) Read(ctx context.Context, id string, skip int) iter.Seq2[lode.Record, error] {
	return s.read(ctx, id, skip, selection{`data`, `true`, pageSize})
}

// ReadEntries implements [lode.SelectiveStore].
func (s *Store) ReadEntries(ctx context.Context, id string, skip int) iter.Seq2[lode.Record, error] {
	return s.read(ctx, id, skip, selection{`data`, `entry`, pageSize})
}

// ReadOutline implements [lode.SelectiveStore].
func (s *Store) ReadOutline(ctx context.Context, id string, skip int) iter.Seq2[lode.Record, error] {
	return s.read(ctx, id, skip, selection{`coalesce('{"blob":{"id":"' || lode_blob(entry, data) || '"}}', data)`, `true`, firstOutlineSize})
}

// ReadBlob implements [lode.SelectiveStore].
func (s *Store) ReadBlob(ctx context.Context, id string, skip int, blob string) iter.Seq2[lode.Record, error] {
	return s.read(ctx, id, skip, selection{`data`, `lode_blob(entry, data) = $5`, pageSize}, []byte(blob))
}

// A selection says in SQL what to read of a record, and of which records.
type selection struct {
	data, condition string
	firstSize       int // of its first page
}

// The records in a page. An outline's first is short, since the search reads every session's for its task alone.
const pageSize, firstOutlineSize = 200, 8

// A pageRow is a row of a [selection.page].
type pageRow struct {
	End            int64 // the number that the session's next record will have
	More           bool  // there may be another page
	Before, Number int64
	Entry          bool
	Data           []byte // nil in the only row of an empty page
}

// page selects, of the session $1, the records that meet the condition, follow
// ($2, $3) and have a number below $4. A page ends at size records, or with the one
// that takes it past 1 MiB. A value's length is known without loading it.
func (s selection) page(size int) string {
	return `
		SELECT s.records, coalesce(r.more, false), coalesce(r.before, 0), coalesce(r.number, 0), coalesce(r.entry, false), r.data
		FROM lode_sessions s LEFT JOIN (
			SELECT *, sum(length(data)) OVER sofar - length(data) AS bytes_before,
				row_number() OVER sofar = ` + strconv.Itoa(size) + ` OR lead(true) OVER sofar AS more
			FROM (
				SELECT before, number, entry, ` + s.data + ` AS data FROM lode_records
				WHERE session = $1 AND (before, number) > ($2, $3) AND number < $4 AND ` + s.condition + `
				ORDER BY before, number LIMIT ` + strconv.Itoa(size) + `
			) candidates WINDOW sofar AS (ORDER BY before, number ROWS UNBOUNDED PRECEDING)
		) r ON r.bytes_before < 1 << 20
		WHERE s.id = $1 ORDER BY r.before, r.number`
}

// read holds a connection only while it fetches a page, however slow its consumer is.
func (s *Store) read(ctx context.Context, id string, skip int, what selection, more ...any) iter.Seq2[lode.Record, error] {
	return func(yield func(lode.Record, error) bool) {
		if !validID.MatchString(id) {
			yield(lode.Record{}, lode.ErrNotFound)
			return
		}
		end, size := int64(math.MaxInt64), what.firstSize
		for last := (pageRow{More: true, Before: int64(skip), Number: -1}); last.More; size = pageSize {
			page, err := rows(ctx, s, pgx.RowToStructByPos[pageRow], what.page(size), append([]any{id, last.Before, last.Number, end}, more...)...)
			if err == nil && len(page) == 0 {
				err = lode.ErrNotFound
			}
			if err != nil {
				yield(lode.Record{}, err)
				return
			}
			end = min(end, page[0].End) // stopping where it first ended, a reader sees whole commits
			for _, last = range page {
				if last.Data != nil && !yield(lode.Record{Entry: last.Entry, Data: last.Data}, nil) {
					return
				}
			}
		}
	}
}
