package ledger

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

//go:embed schema.sql
var schema string

const (
	schemaVersion = "1"
	// lockLedger orders writers until their transactions end. The key spells "warden".
	lockLedger = "SELECT " + takeLock
	takeLock   = "pg_advisory_xact_lock(131260415370606)"
	// boundedLine reads a row over [maxLine] as empty. Either is no event, and a row can hold a gigabyte.
	boundedLine = "CASE WHEN octet_length(line) <= 4194304 THEN line ELSE '' END"
	// roundTrip bounds the wait for a server that has gone silent.
	roundTrip = 30 * time.Second
	maxIdle   = 4
	// freshFor is how long a writer takes an idle connection to be alive.
	freshFor = 100 * time.Millisecond
)

// session readies a connection in one round trip. A client that stops while it
// holds the lock is cut off, and a commit is on disk whatever the server's default.
// Statements are planned once, so they must not be planned for a table that is still small.
const session = `
SET client_encoding = 'UTF8';
SET enable_seqscan = off;
SET jit = off;
SET idle_in_transaction_session_timeout = '20s';
SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off';
PREPARE open AS ` + lockLedger + `;
PREPARE tail (bigint) AS SELECT seq, ` + boundedLine + ` FROM warden.events WHERE seq >= (SELECT $1) ORDER BY seq LIMIT ` + tailRows + `;
PREPARE append (bigint, text) AS INSERT INTO warden.events
	SELECT $1 + n, line FROM ` + takeLock + `, unnest(string_to_array($2, E'\n')) WITH ORDINALITY AS added (line, n)
	WHERE NOT EXISTS (SELECT FROM warden.events WHERE seq = $1 + 1);
PREPARE append_one (bigint, text) AS INSERT INTO warden.events
	SELECT $1 + 1, $2 FROM ` + takeLock + ` WHERE NOT EXISTS (SELECT FROM warden.events WHERE seq = $1 + 1);
SELECT version FROM warden.version`

var errNoSchema = errors.New("the database has no ledger yet")

// A pool lends connections, so that a transaction can read beside its own.
type pool struct {
	config *pgconn.Config
	idle   chan idleConn
}

type idleConn struct {
	conn  *pgconn.PgConn
	since time.Time
}

// get returns an idle connection or a new one. Only if create is set does it make the schema.
func (p *pool) get(ctx context.Context, create bool) (conn *pgconn.PgConn, reused bool, err error) {
	select {
	case idle := <-p.idle:
		// A commit sent into a dead connection would leave its writer waiting to learn what became of it.
		if !create || time.Since(idle.since) < freshFor || idle.conn.Ping(ctx) == nil {
			return idle.conn, true, nil
		}
		_ = idle.conn.Close(ctx)
	default:
	}
	if conn, err = pgconn.ConnectConfig(ctx, p.config); err != nil {
		return nil, false, fmt.Errorf("the ledger's database cannot be reached: %w", err)
	}
	if err = prepare(ctx, conn); errors.Is(err, errNoSchema) && create {
		if err = createSchema(ctx, conn); err == nil {
			err = prepare(ctx, conn)
		}
	}
	if err != nil {
		_ = conn.Close(ctx)
		return nil, false, err
	}
	return conn, false, nil
}

func prepare(ctx context.Context, conn *pgconn.PgConn) error {
	results, err := conn.Exec(ctx, "DEALLOCATE ALL;"+session).ReadAll()
	switch code := sqlState(err); {
	case code == "42P01" || code == "3F000": // No such table, or schema.
		return errNoSchema
	case err != nil:
		return explainDenied(err)
	}
	if rows := results[len(results)-1].Rows; len(rows) != 1 || string(rows[0][0]) != schemaVersion {
		return fmt.Errorf("the ledger's schema is not version %s, the only one that this Warden reads", schemaVersion)
	}
	return nil
}

func createSchema(ctx context.Context, conn *pgconn.PgConn) error {
	// Statements sent together are one transaction. Whoever comes second finds the table there.
	_, err := conn.Exec(ctx, lockLedger+";"+schema).ReadAll()
	if sqlState(err) == "42P07" {
		return nil
	}
	return explainDenied(err)
}

func sqlState(err error) string {
	if pg, ok := errors.AsType[*pgconn.PgError](err); ok {
		return pg.Code
	}
	return ""
}

func explainDenied(err error) error {
	if sqlState(err) == "42501" {
		return fmt.Errorf("%w; the database's owner sets up the ledger and its roles, with 'warden ledger grant ROLE'", err)
	}
	return err
}

// put takes a connection back, unless it is dead or a failure left it in a transaction.
func (p *pool) put(conn *pgconn.PgConn) {
	if !conn.IsClosed() && conn.TxStatus() != 'I' {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = conn.Exec(ctx, "ROLLBACK").Close()
	}
	if !conn.IsClosed() && conn.TxStatus() == 'I' {
		select {
		case p.idle <- idleConn{conn, time.Now()}:
			return
		default:
		}
	}
	_ = conn.Close(context.Background())
}

// with runs use on a connection, and again on another if an idle one turns out to have died.
func (p *pool) with(ctx context.Context, create bool, use func(context.Context, *pgconn.PgConn) error) error {
	ctx, cancel := context.WithTimeout(ctx, roundTrip)
	defer cancel()
	for {
		conn, reused, err := p.get(ctx, create)
		if err != nil {
			return err
		}
		err = use(ctx, conn)
		died := err != nil && conn.IsClosed()
		if p.put(conn); !died || !reused || ctx.Err() != nil {
			return err
		}
	}
}

func (p *pool) close() (err error) {
	for {
		select {
		case idle := <-p.idle:
			err = errors.Join(err, idle.conn.Close(context.Background()))
		default:
			return err
		}
	}
}
