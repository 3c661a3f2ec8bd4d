package ledger

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"net"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"warden/internal/config"
)

// A pgStore keeps the lines in a table that several machines share. Each machine
// keeps its own checkpoint, and checks every line from there on before it believes it.
type pgStore struct {
	pool
	checkpoint checkpointFile
	turn       string      // what this machine's writers take turns at
	crowded    atomic.Bool // the last write found another machine's events beyond the checkpoint
}

func openPostgres(url string) (*Ledger, error) {
	c, err := pgconn.ParseConfig(url)
	// The error's text may hold the password. So does the database's name, if a slash in it was not escaped.
	if err != nil || strings.Contains(c.Database, "@") {
		return nil, config.Invalid("the ledger's URL is not of the form postgres://USER:PASSWORD@HOST:PORT/DATABASE " +
			"with its password percent-encoded, or names a certificate that cannot be read")
	}
	if c.ConnectTimeout == 0 {
		c.ConnectTimeout = 5 * time.Second
	}
	c.RuntimeParams["application_name"] = cmp.Or(c.RuntimeParams["application_name"], "warden")
	name := "postgres://" + net.JoinHostPort(c.Host, strconv.Itoa(int(c.Port))) + "/" + cmp.Or(c.Database, c.User)
	sum := sha256.Sum256([]byte(name))
	l := &Ledger{name: name, local: filepath.Join(config.StateDir(), "ledgers", fmt.Sprintf("%x", sum[:8]))}
	l.store = &pgStore{pool: pool{c, make(chan idleConn, maxIdle)}, checkpoint: l.checkpointFile(), turn: l.local}
	return l, nil
}

func number(n int64) []byte { return strconv.AppendInt(nil, n, 10) }

func (s *pgStore) head(ctx context.Context) (Head, error) {
	h, err := s.checkpoint.load(ctx)
	if err != nil {
		return h, err
	}
	known, f := h.Size, newFollower(&h)
	err = cmp.Or(s.lines(ctx, Query{From: h.Size}, f.next), f.err)
	if h.Size > known {
		// Even after a failure, so that a machine that is far behind gets further each time.
		_ = s.checkpoint.advance(context.WithoutCancel(ctx), &h)
	}
	return h, cmp.Or(err, f.finish())
}

// pageBytes bounds what is held of a result. No connection is held while the caller works on it.
const pageBytes = 8 << 20

func (s *pgStore) lines(ctx context.Context, q Query, yield func([]byte) bool) error {
	return s.pages(ctx, boundedLine, q, yield)
}

// pages passes on a column, which is an expression of the line, for the rows that q selects.
func (s *pgStore) pages(ctx context.Context, column string, q Query, yield func([]byte) bool) error {
	sql, params := q.sql(column)
	from, step := q.From, int64(1)
	if q.Backward {
		from, step = cmp.Or(from, math.MaxInt64), -1
	}
	for limit := min(cmp.Or(q.Limit, 128), 1024); ; {
		var page [][]byte
		last, rows := from, 0
		err := s.with(ctx, false, func(ctx context.Context, conn *pgconn.PgConn) error {
			params[0], params[1], page, rows = number(from), number(int64(limit)), page[:0], 0
			result := conn.ExecParams(ctx, sql, params, nil, nil, nil)
			for room := pageBytes; result.NextRow(); rows++ {
				if row := result.Values(); room > 0 {
					last, _ = strconv.ParseInt(string(row[0]), 10, 64)
					page, room = append(page, bytes.Clone(row[1])), room-len(row[1])
				}
			}
			_, err := result.Close()
			return explainDenied(err)
		})
		if errors.Is(err, errNoSchema) {
			return nil
		} else if err != nil {
			return err
		}
		for _, line := range page {
			if !yield(line) {
				return nil
			}
		}
		if rows < limit && rows == len(page) {
			return nil
		}
		from, limit = last+step, min(2*len(page), 8192)
	}
}

// sql leaves the first two parameters, the start and the limit, to its caller.
func (q Query) sql(column string) (string, [][]byte) {
	where, order, params := "seq >= $1", "seq", make([][]byte, 2)
	if q.Backward {
		where, order = "seq <= $1", "seq DESC"
	}
	for _, filter := range [][2]string{{"type", strings.Join(q.Types, ",")}, {"taskId", q.TaskID}, {"gateId", q.GateID}} {
		if filter[1] == "" {
			continue
		}
		test := "= $%d"
		if filter[0] == "type" && len(q.Types) > 1 {
			test = "= ANY (string_to_array($%d, ','))"
		}
		// Text cannot hold a NUL, and neither can an id.
		params = append(params, []byte(strings.ReplaceAll(strings.ToValidUTF8(filter[1], "?"), "\x00", "?")))
		where += fmt.Sprintf(` AND warden.member(line, '"%s":"') `+test, filter[0], len(params))
	}
	return "SELECT seq, " + column + " FROM warden.events WHERE " + where + " ORDER BY " + order + " LIMIT $2", params
}

func (s *pgStore) wait(ctx context.Context, size int64) error {
	return s.with(ctx, false, func(ctx context.Context, conn *pgconn.PgConn) error {
		for {
			// Listening comes first, so that no event falls between the look and the wait.
			results, err := conn.Exec(ctx, "BEGIN; LISTEN warden_ledger; COMMIT; SELECT coalesce(max(seq), 0) FROM warden.events").ReadAll()
			if err == nil && !bytes.Equal(results[3].Rows[0][0], number(size)) {
				return conn.Exec(ctx, "UNLISTEN warden_ledger").Close()
			}
			if err == nil {
				err = conn.WaitForNotification(ctx)
			}
			if err != nil {
				_ = conn.Close(ctx) // An idle listener would make the server queue notifications for it.
				return err
			}
		}
	})
}
