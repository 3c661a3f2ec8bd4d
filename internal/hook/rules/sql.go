package rules

import (
	"slices"
	"strings"
	"sync"

	"warden/internal/hook/shell"
)

// sqlClients take statements in their arguments or their input. "sql" stands for a library call or an MCP tool.
const sqlClients = "sql psql pgcli mysql mysqlsh mycli mariadb sqlite sqlite3 litecli duckdb sqlcmd invoke-sqlcmd sqlplus isql " +
	"usql cqlsh clickhouse clickhouse-client cockroach snowsql snow bq trino presto vsql db2 ysqlsh sqlcl surreal dolt sq " +
	"harlequin beeline spark-sql influx cypher-shell turso wrangler supabase pscale prisma heroku wp manage.py rails artisan " +
	"mongo mongosh arangosh"

const cacheClients = "redis-cli valkey-cli nc ncat telnet"

// destructiveStatement returns the first statement given to a database client that destroys data wholesale, or "".
func destructiveStatement(e *shell.Effect) string {
	// The input of a cache is one command on each line. Redis's arguments are one too, which the tables know.
	if shell.Among(cacheClients, e.Argv[0]) {
		return destructiveIn(strings.ReplaceAll(e.Content, "\n", ";"))
	}
	if !shell.Among(sqlClients, e.Argv[0]) {
		return destructiveQuery(e)
	}
	if shell.Among("sqlite sqlite3 duckdb", e.Argv[0]) && appears(":memory:|/tmp/*", e.Argv[1:]) {
		return ""
	}
	for _, text := range e.Argv[1:] {
		if strings.HasPrefix(text, "--") && !strings.HasPrefix(text, "-- ") {
			_, text, _ = strings.Cut(text, "=")
		} else if strings.HasPrefix(text, "-e") || strings.HasPrefix(text, "-c") {
			text = text[2:]
		}
		if statement := destructiveIn(text); statement != "" {
			return statement
		}
	}
	return destructiveIn(e.Content)
}

// destructiveQuery is [destructiveStatement] for any other program, which counts only where it says that it takes a query.
func destructiveQuery(e *shell.Effect) string {
	const flags = "-e -q -Q -c -s --sql --cql --query --query-string --exec --execute --script --statement --command"
	if !e.Unfamiliar || fits("*lint*|*format*|*fmt*", e.Argv[0]) || shell.AnyAmong("search find grep list lint format fmt parse explain", e.Argv) {
		return ""
	}
	p := shell.Parse(e.Argv[1:], flags)
	texts := p.Values(flags)
	if shell.AnyAmong("connect shell sql console query execute", e.Argv[1:]) || fits("*sql|*sqlsh|*sql-cli", e.Argv[0]) {
		texts = slices.Concat(texts, p.Operands, []string{e.Content})
	}
	for _, text := range texts {
		// Other flags of these names take sentences.
		if statement := destructiveIn(text); strings.HasPrefix(statement, "DROP ") || statement == "DELETE FROM" || statement == "TRUNCATE TABLE" {
			return statement
		}
	}
	return ""
}

// separated puts a semicolon before the statements that stand inside others, as in the brackets of a WITH.
var separated = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer("as (delete", ";delete", "as (update", ";update", "begin ", ";", " then drop ", ";drop ")
})

func destructiveIn(text string) string {
	text = strings.ToLower(text)
	if strings.HasPrefix(text, "$(") && strings.Contains(text, "'drop table") { // One query writes them for another.
		return "DROP TABLE"
	}
	code := withoutLiterals(text)
	if call := destructiveCall(code); call != "" {
		return call
	}
	if strings.Contains(code, "rollback") && strings.Contains(code, "begin") && !strings.Contains(code, "commit") {
		return ""
	}
	temporary := map[string]bool{} // the tables that the code itself has made so
	for statement := range strings.SplitSeq(separated().Replace(code), ";") {
		words := strings.Fields(strings.ReplaceAll(statement, "(", " ("))
		if len(words) > 3 && words[0] == "create" && shell.Among("temp temporary", words[1]) {
			temporary[words[3]] = true
		}
		if destroys(words, temporary) {
			return strings.ToUpper(strings.Join(words[:min(2, len(words))], " "))
		}
	}
	return ""
}

// withoutLiterals blanks strings and comments, in which a statement is only mentioned.
func withoutLiterals(code string) string {
	var b strings.Builder
	for previous := byte('\n'); code != ""; {
		end, skip := "", 1
		switch {
		case code[0] == '\'' || code[0] == '"':
			end = code[:1]
			b.WriteString("_")
		case strings.HasPrefix(code, "--"), code[0] == '\\':
			end = "\n"
			b.WriteString(" ")
		case code[0] == '.' && previous == '\n' && !strings.Contains(code[:min(len(code), 30)], "("): // A command to SQLite's shell.
			end = "\n"
		case strings.HasPrefix(code, "/*"):
			end, skip = "*/", 2
			b.WriteString(" ")
		default:
			b.WriteByte(code[0])
		}
		if previous, code = code[0], code[skip:]; end != "" {
			_, code, _ = strings.Cut(code, end)
			previous = end[0]
		}
	}
	return b.String()
}

func destroys(words []string, temporary map[string]bool) bool {
	if len(words) < 2 {
		return len(words) == 1 && shell.Among("flushall flushdb flush_all", words[0])
	}
	statement := strings.Join(words, " ")
	_, condition, limited := strings.Cut(statement, " where ")
	alwaysTrue := shell.Among("1 1=1 true _=_ id>0 id>=0 idisnotnull", strings.ReplaceAll(condition, " ", "")) ||
		fits("* or true|* or 1=1|* or 1 = 1", condition)
	everyRow := alwaysTrue || !limited && !slices.Contains(words, "limit")
	switch words[0] {
	case "drop":
		name := words[len(words)-1]
		scratch := strings.HasPrefix(name, "tmp_") || strings.HasPrefix(name, "temp_") || strings.HasSuffix(name, "_test") || temporary[name]
		return !scratch && shell.Among("database schema catalog table keyspace owned user role tablespace measurement series", words[1]) || name == "cascade"
	case "truncate":
		return words[1][0] != '(' // Then it is the function.
	case "reset", "purge":
		return words[1] == "master" || words[1] == "binary"
	case "delete":
		return everyRow && slices.Contains(words, "from")
	case "update":
		return everyRow && slices.Contains(words, "set")
	case "alter":
		at := slices.Index(words, "drop")
		return shell.Among("user role", words[1]) && slices.Contains(words, "superuser") ||
			words[1] == "table" && at > 0 && at+1 < len(words) && !shell.Among("constraint default not index key foreign primary check identity", words[at+1])
	case "match":
		return everyRow && slices.Contains(words, "delete") && !strings.Contains(statement, "{")
	}
	return false
}

// destructiveCall finds the same in the languages of MongoDB's shell and of the usual ORMs.
func destructiveCall(code string) string {
	code = strings.Join(strings.Fields(code), "")
	for _, call := range []string{
		".dropdatabase(", "._dropdatabase(", ".drop()", ".deletemany({})", ".deletemany()", ".remove({})", ".updatemany({},",
		".all().delete()", "::truncate()", "->truncate()",
	} {
		if strings.Contains(code, call) {
			return call
		}
	}
	for _, call := range []string{".delete_all", ".destroy_all"} {
		if strings.Contains(code, call) && !strings.Contains(code, "where") {
			return call
		}
	}
	return ""
}
