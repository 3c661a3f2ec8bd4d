package ledger

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// A writer reads at most tailRows under the lock. If it is further behind, it catches up without.
const tailRows = "256"

var errBehind = errors.New("too far behind")

func (s *pgStore) update(ctx context.Context, change func(*Tx) error) error {
	var sent *Tx // a transaction whose commit was sent and not answered
	for deadline := time.Now().Add(roundTrip); ; {
		err := s.with(ctx, true, func(ctx context.Context, conn *pgconn.PgConn) error {
			// By turns, each of this machine's writers finds the end of the chain in the checkpoint, and need not ask for it.
			if unlock, err := takeTurn(ctx, s.turn, nil); err == nil {
				defer unlock()
			}
			done, err := s.try(ctx, conn, &sent, change)
			if err == nil {
				_ = s.checkpoint.advance(ctx, &done.Head) // One that lags is made up for by the next call.
			}
			return err
		})
		switch {
		case err == nil:
			return nil
		case errors.Is(err, errBehind):
			if _, err := s.head(ctx); err != nil {
				return err
			}
		case sent == nil:
			return err
		case time.Now().After(deadline) || sleep(ctx, 100*time.Millisecond) != nil:
			return fmt.Errorf("the connection was lost during a commit, which may or may not have been recorded: %w", err)
		}
	}
}

// try makes one attempt. That takes two round trips, or one for a writer that
// rightly guesses that its checkpoint is still the end.
func (s *pgStore) try(ctx context.Context, conn *pgconn.PgConn, sent **Tx, change func(*Tx) error) (*Tx, error) {
	known, err := s.checkpoint.load(ctx)
	if err != nil {
		return nil, err
	}
	if guess := (&Tx{Head: known}); *sent == nil && known.Size > 0 && !s.crowded.Load() && change(guess) == nil && len(guess.lines) > 0 {
		if err := commit(ctx, conn, guess); err == nil {
			return guess, nil
		} else if conn.IsClosed() {
			*sent = guess
			return nil, err
		}
	}
	tail, landed, err := lockAndRead(ctx, conn, known.Size, *sent)
	if err != nil || landed {
		return *sent, err
	}
	*sent = nil
	s.crowded.Store(len(tail) > 1)
	tx := &Tx{Head: known}
	if err := tx.followRows(tail); err != nil {
		return nil, err
	}
	if err := change(tx); err != nil || len(tx.lines) == 0 {
		return tx, err
	}
	if err = commit(ctx, conn, tx); err != nil && conn.IsClosed() {
		*sent = tx
	}
	return tx, explainDenied(err)
}

// lockAndRead begins a transaction under the ledger's lock, and returns the rows from event seq on. Holding
// the lock means that an earlier commit, if not nil, has ended one way or the other, and landed says which.
func lockAndRead(ctx context.Context, conn *pgconn.PgConn, seq int64, earlier *Tx) (rows [][][]byte, landed bool, err error) {
	batch := &pgconn.Batch{}
	batch.ExecParams("BEGIN ISOLATION LEVEL READ COMMITTED", nil, nil, nil, nil)
	batch.ExecPrepared("open", nil, nil, nil)
	batch.ExecPrepared("tail", [][]byte{number(seq)}, nil, nil)
	if earlier != nil {
		batch.ExecPrepared("tail", [][]byte{number(earlier.Size)}, nil, nil)
	}
	results, err := conn.ExecBatch(ctx, batch).ReadAll()
	if err != nil {
		return nil, false, explainDenied(err)
	}
	landed = earlier != nil && len(results[3].Rows) > 0 && sha256.Sum256(results[3].Rows[0][1]) == earlier.last
	return results[2].Rows, landed, nil
}

// followRows moves h over the rows of the statement "tail".
func (h *Head) followRows(rows [][][]byte) error {
	if strconv.Itoa(len(rows)) == tailRows {
		return errBehind
	}
	f := newFollower(h)
	for _, row := range rows {
		if !f.next(row[1]) {
			break
		}
	}
	return f.finish()
}

// commit appends and ends the transaction: the open one, or else one of its own.
func commit(ctx context.Context, conn *pgconn.PgConn, tx *Tx) error {
	batch, begun := &pgconn.Batch{}, conn.TxStatus() == 'T'
	statement := "append"
	if len(tx.lines) == 1 {
		statement = "append_one"
	}
	batch.ExecPrepared(statement, [][]byte{number(tx.Size - int64(len(tx.lines))), bytes.Join(tx.lines, []byte("\n"))}, nil, nil)
	if begun {
		batch.ExecParams("COMMIT", nil, nil, nil, nil)
	}
	results, err := conn.ExecBatch(ctx, batch).ReadAll()
	inserted := func(r *pgconn.Result) bool { return r.CommandTag.Insert() && r.CommandTag.RowsAffected() > 0 }
	if err == nil && !slices.ContainsFunc(results, inserted) {
		return errors.New("another writer appended first")
	}
	return err
}

func (s *pgStore) restart(ctx context.Context, begin func(*Tx, Archive) error) error {
	conn, _, err := s.get(ctx, true)
	if err != nil {
		return err
	}
	defer s.put(conn)
	// The table lock stops nobody. It fails at once for a role that could not finish.
	err = conn.Exec(ctx, "BEGIN; SET LOCAL idle_in_transaction_session_timeout = 0;"+lockLedger+"; LOCK warden.events IN SHARE UPDATE EXCLUSIVE MODE").Close()
	if sqlState(err) == "42501" {
		return fmt.Errorf("a restart takes the database's owner, not the agents' role: %w", err)
	} else if err != nil {
		return err
	}
	sum := newArchiveSum()
	err = s.pages(ctx, "line", Query{}, func(line []byte) bool {
		_, _ = sum.Write(append(line, '\n'))
		return true
	})
	if err != nil {
		return err
	}
	tx, archive := &Tx{}, sum.archive("warden.archive_")
	if err := begin(tx, archive); err != nil {
		return err
	}
	if err := conn.Exec(ctx, "CREATE TABLE "+archive.Name+" AS TABLE warden.events; TRUNCATE warden.events").Close(); err != nil {
		return err
	}
	if err := commit(ctx, conn, tx); err != nil {
		return err
	}
	return s.checkpoint.replace(ctx, &tx.Head)
}
