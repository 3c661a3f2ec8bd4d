package search

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func sample() []Doc {
	tool := func(id, description, schema string) Doc {
		server, name, _ := strings.Cut(id, "/")
		return Doc{Kind: Tool, Server: server, Name: name, Description: description, Schema: []byte(schema)}
	}
	return []Doc{
		tool("github/create_issue_link", "Link two issues.", ""),
		tool("github/delete_issue", "Delete an issue.", ""),
		tool("github/create_issue", "Create an issue in a GitHub repository.", `{"properties":{"milestone":{"type":"number"}}}`),
		tool("gitlab/create_issue", "Create an issue in a GitLab project.", ""),
		tool("gitlab/listMergeRequests", "Merge requests of a project.", ""),
		tool("files/read_file", "Return the contents of a file.", `{"properties":{"path":{"description":"May be \"gzipped\", or \u538b\u7f29"}}}`),
		tool("files/create_directory", "Create a directory.", `{"$defs":{"zebra":{}},"properties":{"mode":{"enum":["sticky"]}}}`),
		tool("files/notes", strings.Repeat("This wordy tool mentions a file and much else besides. ", 50), ""),
		tool("browser/take_screenshot", "Take a screenshot of the page.", ""),
		tool("kube/rollback", "Return to an earlier revision.", ""),
		tool("cn/tianqi", "查询城市的天气预报", ""),
		tool("jp/honyaku", "テキストを翻訳します", ""),
		tool("kr/ilj", "일정을 추가합니다", ""),
		tool("ru/pochta", "Отправить ПИСЬМО", ""),
		tool("odd/the", "", ""),
		tool("odd/c++", "Compile.", ""),
		tool("odd/???", "", ""),
		{Kind: Skill, Name: "pdf", Description: "Fill in PDF forms."},
		{Kind: Prompt, Server: "files", Name: "p1", Title: "Haiku writer"},
	}
}

func ids(hits []Hit) []string {
	var list []string
	for _, h := range hits {
		list = append(list, h.Server+"/"+h.Name)
	}
	return list
}

func TestBestHit(t *testing.T) {
	x := New(sample())
	for _, c := range []struct{ why, query, want string }{
		{"shortest name that fits", "create issue github", "github/create_issue"},
		{"server", "create an issue on GitLab", "gitlab/create_issue"},
		{"stems", "deleting issues", "github/delete_issue"},
		{"camel case in a name", "list merge requests", "gitlab/listMergeRequests"},
		{"camel case in a query", "takeScreenshot", "browser/take_screenshot"},
		{"synonyms", "make a folder", "files/create_directory"},
		{"abbreviation of a phrase", "show PRs", "gitlab/listMergeRequests"},
		{"phrase for a phrase", "pull requests", "gitlab/listMergeRequests"},
		{"two words for one", "roll back", "kube/rollback"},
		{"length does not win", "file", "files/read_file"},
		{"dropped letter", "screnshot", "browser/take_screenshot"},
		{"swapped letters", "raed", "files/read_file"},
		{"neighbouring key", "rwad", "files/read_file"},
		{"letters exchanged at a distance", "dicertory", "files/create_directory"},
		{"a file's name is a value", "show screenshot.txt", "files/read_file"},
		{"a file's format is not", "fill in tax.pdf", "/pdf"},
		{"quoted words are values", `screenshot "delete issue"`, "browser/take_screenshot"},
		{"start of a word", "scree", "browser/take_screenshot"},
		{"argument", "milestone", "github/create_issue"},
		{"argument's description", "gzipped", "files/read_file"},
		{"argument's choices", "sticky", "files/create_directory"},
		{"escaped text", "压缩", "files/read_file"},
		{"title", "haiku", "files/p1"},
		{"a subject that the tool works on", "screenshot of the hotel invoice", "browser/take_screenshot"},
		{"two weak words", "gzipped path", "files/read_file"},
		{"skill", "fill in a form", "/pdf"},
		{"Chinese", "北京天气怎么样", "cn/tianqi"},
		{"one character", "城", "cn/tianqi"},
		{"English for Chinese", "weather", "cn/tianqi"},
		{"Japanese", "翻訳", "jp/honyaku"},
		{"Korean", "일정", "kr/ilj"},
		{"Cyrillic", "письмо", "ru/pochta"},
		{"punctuation", "can you (quickly) read a file?", "files/read_file"},
		{"invalid pattern", "[screenshot", "browser/take_screenshot"},
		{"valid pattern that is prose", "read *.py file", "files/read_file"},
	} {
		if got := ids(x.Search(c.query, 5, nil)); len(got) == 0 || got[0] != c.want {
			t.Errorf("%s: %q finds %v, want %s first", c.why, c.query, got, c.want)
		}
	}
}

func TestNothingFits(t *testing.T) {
	x := New(sample())
	for _, query := range []string{"", "  ", "of a", "xylophone", "book a flight", "create a playlist", "zebra", "sticky gzipped", "^zzz.*file$", "what is the exchange rate"} {
		if got := ids(x.Search(query, 5, nil)); got != nil {
			t.Errorf("%q finds %v", query, got)
		}
	}
	if got := x.Unknown("please create a Jira ticket for 42 folders"); !slices.Equal(got, []string{"jira"}) {
		t.Errorf("unknown words: %q", got)
	}
	for query, want := range map[string][]string{
		"create an issue in PagerDuty": {"pagerduty"}, "read a file on Dropbox": {"dropbox"}, "screenshot of https://zebra.example/a": nil,
	} {
		if got := x.Unknown(query); !slices.Equal(got, want) {
			t.Errorf("unknown words of %q: %q", query, got)
		}
	}
	if got := New(nil).Search("a|b", 5, nil); got != nil {
		t.Errorf("an empty index finds %v", got)
	}
}

func TestInflectedSynonymCountsAsWritten(t *testing.T) {
	x := New([]Doc{{Name: "jobs"}})
	if opening, open := x.Search("opening", 1, nil), x.Search("open", 1, nil); len(opening) != 1 || len(open) != 0 {
		t.Errorf(`"opening" finds %v, and "open" %v`, ids(opening), ids(open))
	}
}

func TestExactNames(t *testing.T) {
	x := New(sample())
	for _, d := range x.Docs() {
		if hits := x.Search(strings.ToUpper(d.Name), 1, nil); len(hits) != 1 || hits[0].Name != d.Name {
			t.Errorf("%q finds %v", d.Name, ids(hits))
		}
		if id := d.Server + "/" + d.Name; !slices.Equal(ids(x.Search(id, 1, nil)), []string{id}) {
			t.Errorf("%q does not find itself", id)
		}
	}
}

func TestPatterns(t *testing.T) {
	x := New(sample())
	for query, want := range map[string][]string{
		"^create_.*e$":       {"github/create_issue", "gitlab/create_issue"},
		"^gitlab/":           {"gitlab/create_issue", "gitlab/listMergeRequests"},
		"SHOT$|earlier":      {"browser/take_screenshot", "kube/rollback"},
		`^mile\w+`:           {"github/create_issue"},
		"^(a+)+$":            nil,
		"(.{1000}){1000}qqq": nil,
	} {
		got := ids(x.Search(query, 9, nil))
		slices.Sort(got)
		if !slices.Equal(got, want) {
			t.Errorf("%q finds %v, want %v", query, got, want)
		}
	}
}

func TestLimitAndFilter(t *testing.T) {
	x := New(sample())
	all := ids(x.Search(".*", 1<<62, nil))
	if len(all) != len(sample()) {
		t.Fatalf(".* finds %v", all)
	}
	for limit := -1; limit < len(all); limit++ {
		if got := ids(x.Search(".*", limit, nil)); !slices.Equal(got, all[:max(limit, 0)]) {
			t.Errorf("limit %d finds %v", limit, got)
		}
	}
	for _, query := range []string{"create_issue", "new ticket", "issue$"} {
		got := ids(x.Search(query, 1, func(d *Doc) bool { return d.Server == "gitlab" }))
		if !slices.Equal(got, []string{"gitlab/create_issue"}) {
			t.Errorf("%q on gitlab finds %v", query, got)
		}
	}
}

func TestNearest(t *testing.T) {
	names := []string{"read_file", "read_files", "write_file", "create_directory", "get-sum", "echo"}
	for wrong, want := range map[string]string{
		"raed_file": "read_file", "readFile": "read_file", "file_write": "write_file", "make_folder": "create_directory",
		"mcp__demo__get_sum": "get-sum", "sum": "get-sum", "ehco": "echo", "teleport": "", "": "",
	} {
		got := Nearest(wrong, names, 3)
		if len(got) > 3 || append(got, "")[0] != want {
			t.Errorf("%q: got %q, want %q first", wrong, got, want)
		}
	}
}

func TestSaveAndRestore(t *testing.T) {
	docs := sample()
	x := New(docs)
	saved := x.Save()
	restored := Restore(docs, saved)
	if restored == nil {
		t.Fatal("a fresh copy was refused")
	}
	for _, query := range []string{"create issue", "screnshot", "天气", "make a folder"} {
		if diff := cmp.Diff(x.Search(query, 5, nil), restored.Search(query, 5, nil)); diff != "" {
			t.Errorf("%q: %s", query, diff)
		}
	}
	for i := 0; i < len(saved); i += 7 {
		damaged := slices.Clone(saved)
		damaged[i]++
		if Restore(docs, damaged) != nil || Restore(docs, saved[:i]) != nil {
			t.Fatalf("damage at byte %d was accepted", i)
		}
	}
	docs[2].Schema = []byte("{}")
	if Restore(docs, saved) != nil {
		t.Error("a copy made from other docs was accepted")
	}
	if Restore(nil, New(nil).Save()) == nil {
		t.Error("an empty index was refused")
	}
}

func TestStem(t *testing.T) {
	for _, family := range []string{
		"create creates created creating creation", "query queries queried", "commit commits committed", "add adds added",
		"deploy deploys deployed deployment", "configure configuration", "branch branches", "status statuses", "id ids",
	} {
		words := strings.Fields(family)
		for _, word := range words {
			if stem(word) != stem(words[0]) {
				t.Errorf("%s gives %s, and %s %s", word, stem(word), words[0], stem(words[0]))
			}
		}
	}
	for _, pair := range [][2]string{{"general", "generate"}, {"news", "new"}, {"comment", "come"}, {"settings", "set"}} {
		if stem(pair[0]) == stem(pair[1]) {
			t.Errorf("%q share a stem", pair)
		}
	}
}

func TestSynonymFile(t *testing.T) {
	for line := range strings.Lines(synonymText) {
		if line[0] == '#' {
			continue
		}
		if line != strings.ToLower(line) || strings.Count(line, ">")+strings.Count(line, "~") > 1 {
			t.Errorf("malformed line %q", line)
		}
		for word := range strings.FieldsSeq(line) {
			if strings.Count(word, "_") > 1 {
				t.Errorf("%q has more than two words", word)
			}
		}
	}
}

func FuzzSearch(f *testing.F) {
	for _, d := range sample() {
		f.Add(d.Name, d.Description, d.Schema, "create 天 .*|HTTPServer")
	}
	f.Add(strings.Repeat("aB", 50), strings.Repeat("Ⱥ", 50), []byte(`{"properties":{"\`), "\xff")
	f.Fuzz(func(t *testing.T, name, description string, schema []byte, query string) {
		docs := []Doc{{Name: name, Description: description, Schema: schema}, {Name: "other"}}
		x := Restore(docs, New(docs).Save())
		for _, h := range x.Search(query, 2, nil) {
			if !(h.Score > 0) {
				t.Errorf("score %v", h.Score)
			}
		}
		if name != "" && name == strings.TrimSpace(name) && !slices.Contains(ids(x.Search(name, 2, nil)), "/"+name) {
			t.Errorf("%q does not find itself", name)
		}
		x.Unknown(query)
		Nearest(query, []string{name}, 1)
	})
}

func ExampleIndex_Search() {
	index := New([]Doc{
		{Kind: Tool, Server: "files", Name: "read_file", Description: "Read a file."},
		{Kind: Tool, Server: "files", Name: "create_directory", Description: "Create a directory."},
	})
	for _, hit := range index.Search("make a new folder", 5, nil) {
		fmt.Println(hit.Server, hit.Name)
	}
	// Output: files create_directory
}
