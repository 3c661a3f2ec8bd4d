package cli

import (
	"strings"
	"time"

	"github.com/spf13/cobra"

	"warden/internal/cli/term"
	"warden/internal/config"
	"warden/internal/gateway"
	"warden/internal/plain"
	"warden/internal/scan"
	"warden/internal/skill"
)

func listCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "Print what is registered, as JSON",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			r, err := config.Load()
			if err != nil {
				return err
			}
			return printJSON(gateway.Listing(r, config.Project(".")))
		},
	}
}

func addServerCommand() *cobra.Command {
	var (
		e                 config.Entry
		env, headers      []string
		start, call, idle time.Duration
		project, sse      bool
	)
	cmd := &cobra.Command{
		Use:   "add-mcp NAME [flags] [-- COMMAND...]",
		Short: "Register an MCP server",
		Long: `Register an MCP server. Values may hold ${VAR} or ${VAR:-default}, which are filled in when it starts.

--args takes every word after it, dashes included, up to --command, --env or a tool or timeout flag.
After --, every word belongs to the server.`,
		Example: `  warden add-mcp memory -- npx -y @modelcontextprotocol/server-memory
  warden add-mcp github --command github-mcp-server --args stdio --env 'GITHUB_TOKEN=${GITHUB_TOKEN}'
  warden add-mcp docs --url https://mcp.example.com/mcp --header 'Authorization=Bearer ${DOCS_TOKEN}'`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if e.Name = args[0]; len(args) > 1 {
				if cmd.ArgsLenAtDash() != 1 || e.Command != "" || len(e.Args) > 0 {
					return config.Invalid("give the server's command line either after --, or with --command and --args")
				}
				e.Command, e.Args = args[1], args[2:]
			}
			if e.Env, err = variables(env); err != nil {
				return err
			}
			if e.Headers, err = config.ParseHeaders(headers); err != nil {
				return err
			}
			e.StartTimeout, e.CallTimeout, e.IdleTimeout = config.Seconds(start.Seconds()), config.Seconds(call.Seconds()), config.Seconds(idle.Seconds())
			if project {
				e.Scope = config.Project(".")
			}
			if sse {
				e.Type = "sse"
			}
			return addServer(e)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&e.Command, "command", "", "the `program` to start")
	flags.StringArrayVar(&e.Args, "args", nil, "its `arguments`")
	flags.StringArrayVar(&env, "env", nil, "variables to set, as `K=V`")
	flags.StringVar(&e.Cwd, "cwd", "", "start it in this `folder` instead of the agent's")
	flags.StringVar(&e.URL, "url", "", "reach it at this `URL` instead")
	flags.StringArrayVar(&headers, "header", nil, "an HTTP header, as `K=V`")
	flags.BoolVar(&sse, "sse", false, "the URL speaks only the older HTTP+SSE transport")
	flags.BoolVar(&project, "project", false, "offer it in this project only")
	flags.StringSliceVar(&e.AllowTools, "allow-tool", nil, "offer only these `tools` (names or globs)")
	flags.StringSliceVar(&e.DenyTools, "deny-tool", nil, "never offer these `tools`")
	flags.StringSliceVar(&e.AskTools, "ask-tool", nil, "a person approves each call_tool of these `tools`")
	flags.DurationVar(&start, "start-timeout", 0, "how long it may take to start (default 30s)")
	flags.DurationVar(&call, "call-timeout", 0, "how long a call may take (default no limit)")
	flags.DurationVar(&idle, "idle-timeout", 0, "stop it after this long without a call (default never)")
	takeMany(cmd, "args", "env")
	return cmd
}

// variables reads K=V words. An error does not repeat the word, which may be a secret.
func variables(words []string) (map[string]string, error) {
	values := map[string]string{}
	for i, word := range words {
		name, value, ok := strings.Cut(word, "=")
		if !ok || name == "" || strings.ContainsAny(name, ": ") {
			return nil, config.Invalid("value %d of --env is not of the form K=V; put the server's own --env after --", i+1)
		}
		values[name] = value
	}
	return values, nil
}

func addServer(e config.Entry) error {
	warning, err := gateway.Register(&e)
	if err != nil {
		return err
	}
	term.Stdout().Printf("Registered %s: %s\n", e.Name, scan.ServerLine(e.Server))
	if warning != "" {
		warn(warning)
	}
	return nil
}

func addSkillCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "add-skill PATH",
		Short: "Register a skill, or a folder of skills",
		Args:  cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			addition, err := gateway.SkillDir(args[0])
			if err != nil {
				return err
			}
			if err := addition.Apply(); err != nil {
				return err
			}
			skills, problems := skill.Discover([]string{addition.SkillDir})
			term.Stdout().Printf("Registered %s (skills found: %d)\n", plain.Line(addition.SkillDir), len(skills))
			for _, problem := range problems {
				warn(problem.Error())
			}
			return nil
		},
	}
}

func removeCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "remove SERVER|FOLDER",
		Short:             "Unregister a server or a folder of skills",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeServers,
		RunE: func(_ *cobra.Command, args []string) error {
			removed, err := gateway.Remove(config.Project("."), "", args[0])
			if err == nil {
				term.Stdout().Println("Removed the", plain.Line(removed))
			}
			return err
		},
	}
}
