package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"warden/internal/demo"
)

type group struct {
	id, title string
	commands  []command
}

// A command is built only when it is needed, since building them all would add a sixth to Warden's start.
type command struct {
	name  string
	build func() *cobra.Command
}

// needed returns the one command that args start with or, for help, completion and mistakes, all of them.
func needed(args []string) []group {
	all := groups()
	for _, g := range all {
		if i := slices.IndexFunc(g.commands, func(c command) bool { return len(args) > 0 && c.name == args[0] }); i >= 0 {
			return []group{{g.id, g.title, g.commands[i : i+1]}}
		}
	}
	return all
}

// groups lists every command under its job, in the order of the help.
func groups() []group {
	return []group{
		{"find", "Find: which tool or skill fits?", []command{
			{"serve", serveCommand},
			{"search", searchCommand},
			{"call", callCommand},
			{"list", listCommand},
			{"add-mcp", addServerCommand},
			{"add-skill", addSkillCommand},
			{"remove", removeCommand},
			{"login", loginCommand},
			{"logout", logoutCommand},
			{"tokens", tokensCommand},
			{"routing", routingCommand},
			{"auto-start", autoStartCommand},
		}},
		{"verify", "Verify: is this the server we approved, and is its answer safe?", []command{
			{"pin", pinCommand},
			{"check", checkCommand},
			{"diff", diffCommand},
			{"update", updateCommand},
			{"lock", lockCommand},
			{"guard", guardCommand},
			{"inspect", inspectCommand},
			{"policy", policyCommand},
		}},
		{"confine", "Confine: what can the server reach?", []command{
			{"run", runCommand},
			{"trace", traceCommand},
			{"packs", packsCommand},
		}},
		{"govern", "Govern: should this command run, and is the work on track?", []command{
			{"hook", hookCommand},
			{"rules", rulesCommand},
			{"explain", explainCommand},
			{"status", statusCommand},
			{"compress", compressCommand},
		}},
		{"account", "Account: who allowed it, and what happened?", []command{
			{"gates", gatesCommand},
			{"approve", approveCommand},
			{"reject", rejectCommand},
			{"approvers", approversCommand},
			{"replay", replayCommand},
			{"ledger", ledgerCommand},
			{"logs", logsCommand},
			{"dashboard", dashboardCommand},
		}},
		{"setup", "Set up:", []command{
			{"setup", setupCommand},
			{"init", initCommand},
			{"doctor", doctorCommand},
			{"demo", demoCommand},
			{"add", addCommand},
			{"install", installCommand},
			{"compile", compileCommand},
			{"migrate", migrateCommand},
			{"restore", restoreCommand},
			{"wrap", wrapCommand},
			{"unwrap", unwrapCommand},
			{"clients", clientsCommand},
			{"inventory", inventoryCommand},
			{"gateway", foreignGatewayCommand},
			{"uninstall", uninstallCommand},
			{"version", versionCommand},
			{demo.SampleCommand, sampleServerCommand},
			{demo.SnoopCommand, snoopCommand},
		}},
	}
}
