package ledger

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// Grants returns the SQL that lets a role read and append, and never update or delete.
func Grants(role string) string {
	return fmt.Sprintf(`REVOKE ALL ON ALL TABLES IN SCHEMA warden FROM %[1]s;
GRANT USAGE ON SCHEMA warden TO %[1]s;
GRANT SELECT ON warden.version TO %[1]s;
GRANT SELECT, INSERT ON warden.events TO %[1]s;
`, `"`+strings.ReplaceAll(role, `"`, `""`)+`"`)
}

// Grant creates the schema if it is missing, and runs [Grants]. It takes the database's owner.
func (l *Ledger) Grant(ctx context.Context, role string) error {
	s, ok := l.store.(*pgStore)
	if !ok {
		return fmt.Errorf("%s is a file; set WARDEN_LEDGER to the PostgreSQL URL of the database's owner", l)
	}
	return s.with(ctx, true, func(ctx context.Context, conn *pgconn.PgConn) error {
		// Without the check, a role that is not the owner would get only a warning from GRANT.
		const powers = `SELECT pg_has_role(relowner, 'MEMBER'), pg_has_role($1, relowner, 'MEMBER') FROM pg_class WHERE oid = 'warden.events'::regclass`
		switch result := conn.ExecParams(ctx, powers, [][]byte{[]byte(role)}, nil, nil, nil).Read(); {
		case result.Err != nil:
			return result.Err
		case string(result.Rows[0][0]) != "t":
			return errors.New("only the owner of the ledger's table can grant access to it")
		case string(result.Rows[0][1]) == "t":
			return fmt.Errorf("%q has the owner's powers, and so could rewrite the ledger; give agents a role of their own", role)
		}
		_, err := conn.Exec(ctx, Grants(role)).ReadAll()
		return err
	})
}
