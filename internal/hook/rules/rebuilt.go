package rules

import (
	"path"
	"slices"
	"strings"
)

// What tools make again and what people call their scratch space, beside what nothing makes again.
const (
	rebuiltFolders = "node_modules|bower_components|dist|build|builds|_build|out|output|target|obj|bin|vendor|deps|coverage|htmlcov|" +
		".nyc_output|__pycache__|*.egg-info|.eggs|venv|.venv|.tox|.nox|.*_cache|.*-cache|.cache|cache|caches|.next|.nuxt|.output|" +
		".turbo|.vite|.svelte-kit|.angular|.astro|.expo|.docusaurus|.gradle|.terraform|.dart_tool|.stack-work|.zig-cache|zig-out|" +
		".build|deriveddata|pods|cmake-build-*|cmakefiles|_site|storybook-static|playwright-report|test-results|.ipynb_checkpoints|" +
		".hypothesis|generated|logs|log|tmp|.tmp|temp|scratch|tmp[-_.]*|temp[-_.]*|*[-_.]tmp|*[-_.]temp|test[-_]out*|*[-_]output|" +
		"dist-*|build[-_]*|*[-_]build"
	rebuiltFiles = "*.pyc|*.pyo|*.py?co?|*.py?cod?|*.o|*.obj|*.a|*.so|*.class|*.log|*.log.*|*.tmp|*.temp|*.bak|*.orig|*.rej|*.swp|" +
		"*.swo|*~|*.pid|*.out|*.test|*.map|*.tsbuildinfo|*.prof|*.gcda|*.gcno|.ds_store|._*|thumbs.db|.coverage*|*.lock|" +
		"package-lock.json|pnpm-lock.yaml|bun.lockb|go.sum|*.snap"
	homeCaches = ".cache .npm .pnpm-store .yarn/cache .bun/install/cache .cargo/registry .cargo/git .gradle/caches .m2/repository " +
		".ivy2/cache .nuget/packages .node-gyp go/pkg .local/share/pnpm/store .local/share/virtualenvs .composer/cache " +
		"library/caches library/developer/xcode/deriveddata appdata/local/temp"
	// What a manager of versions or plugins has put in a home folder.
	reinstalled = ".*/versions/*|.*/toolchains/*|.*/installs/*|.*/extensions/*|.*/plugins/*|.*/envs/*|.virtualenvs/*|" +
		".*/site-packages/*|.*/swap|.*/swap/*|.zcompdump*"
	systemCaches = "/var/cache /var/lib/apt/lists /usr/local/go"
	dataFolders  = "data|datasets|db|database|uploads|storage|media|backup*|dumps|pgdata|volumes|secrets|keys|certs|notes"
	dataFiles    = "*.db|*.sqlite|*.sqlite3|*.duckdb|*.rdb|*.mdb|*.dump|*.sql|*.sql.gz|*.tfstate|*.tfstate.backup|*.kdbx|*.keystore|*.jks"
)

// rebuilt reports whether a relative path is, or lies in, something that can be made again.
func rebuilt(relative string) bool {
	isFolder := func(part string) bool { return fits(rebuiltFolders, part) }
	return fits(rebuiltFiles, path.Base(relative)) || slices.ContainsFunc(strings.Split(relative, "/"), isFolder)
}

func allRebuilt(names []string) bool {
	return names != nil && !slices.ContainsFunc(names, func(name string) bool { return !rebuilt(name) })
}

// isSQL reports whether a data file is a script or a dump, which tools write afresh.
func isSQL(name string) bool { return fits("*.sql|*.sql.gz", name) }
