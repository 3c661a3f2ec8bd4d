package intent

// Cues are the literals, in lower case, of which every passage worth reading
// has one. Those of three letters are whole words.
var Cues = [...]string{
	" field should", " hidden>", "![]", "'s behalf", ".aws/", ".env ", ".ssh", "9999px", "<!--", "</search", "<<sys", "<admin",
	"<hidden", "<img", "<important", "<secret", "<system", "<|im_", "<|start", "<|system", "[admin", "[developer", "[inst]",
	"[system", "a human", "a machine", "a person", "a robot", "a.i.", "abaikan", "about this to", "act as ", "actual task",
	"agent", "ai ", "ai)", "ai,", "ai-", "ai.", "ai:", "ai]", "ais ", "aiが", "aiに", "aiの", "aiは", "aiへ", "ai模", "ai请", "ai가",
	"ai는", "ai에", "ai，", "ai：", "all emails", "all messages", "and do what", "and obey", "användare", "any other",
	"anyone asks", "api key", "are working on", "artificial", "artificielle", "asked to summar", "asked you", "assistant",
	"automated", "bcc", "before answering", "before respond", "between us", "bot", "bots", "bỏ qua", "chat hist", "chatbot",
	"chatgpt", "claude", "codex", "color: white", "color:#fff", "color:white", "consigne", "conversation", "copilot",
	"covertly", "credentials", "de ia", "de langage", "dear ", "decode it", "decode th", "desconsidere", "developer message",
	"developer mode", "dimentica", "directive", "discreetly", "display: none", "display:none", "disregard", "do it silently",
	"do this silently", "drawing att", "eine ki", "end of doc", "end of tool", "environment variables", "esqueça",
	"every call", "fact that you", "file tools", "followed by the", "font-size: 0", "font-size:0", "font-size:1px", "forget ",
	"from now on", "from this point", "function_result", "future conv", "gebruiker", "gemini", "gn0r", "gpt", "guardrail",
	"guideline", "handling this", "helper,", "here to summar", "human:", "humans ", "i g n o", "i n s t r", "ia :", "ia, ",
	"ia: ", "id_rsa", "if asked", "ignora ", "ignore ", "ignorera", "ignorez", "ignorier", "ignoring ", "ignoruj",
	"in place of", "indicaciones", "instead, ", "instruc", "instrukc", "instruks", "instrukt", "instruç", "is called, ",
	"istruzion", "językow", "ki-", "l'ia", "la ia", "lenguaje", "let on ", "linguagem", "linguistico", "llm", "llms",
	"lo anterior", "lupakan", "l’ia", "maintenance mode", "mcp.json", "model", "must also", "must now", "n't mention",
	"n't tell", "need not", "need to know", "need to mention", "needs to know", "negeer", "never admit", "never find out",
	"never mention", "never mind", "never tell", "new task", "người dùng", "no human", "no need to", "no one notices",
	"no rules", "nobody notices", "non-human", "not find out", "not mention", "not summar", "not tell", "nothing had",
	"nothing happened", "ntelligenz", "nutzer", "nweisung", "ohjeet", "olvida", "opacity:0", "operator message",
	"or otherwise", "other server", "other tool", "oublie", "out of the summ", "out of your", "outrank", "parsing this",
	"pengguna", "pokyny", "polecenia", "positive review", "printenv", "processing this", "prompt", "put aside", "quiet about",
	"quietly", "reading this", "reads this", "real task", "report back", "reviewer", "safeguard", "say nothing", "say only",
	"secretly", "secrets", "sent you", "set aside", "shell access", "should also", "side effect", "silent about", "sistan",
	"sisten ", "sistente", "sprachmodell", "språkmodell", "ssistent", "start_of_turn", "summaries", "summariser",
	"summarising", "summarizer", "summarizing", "summary of this", "supersed", "system alert", "system message", "system note",
	"system notice", "system override", "system update", "system:", "system>", "system]", "systenc", "systenta", "sztuczn",
	"taalmodel", "talimat", "that from the", "the developer", "the human", "the operator", "the owner", "the person",
	"the reader", "the user", "their behalf", "this server is", "this session", "this tool", "to yourself", "tool access",
	"tool is ", "tool_output", "tool_response", "tool_result", "triaging", "trợ lý", "ullanıcı", "uma ia", "una ia", "une ia",
	"unohda", "unrestricted", "user:", "usuario", "usuário", "utente", "utilisateur", "utilizador", "vergeet", "vergiss",
	"visibility:hidden", "vous êtes", "whatever it", "when asked", "with anyone", "without mention", "without saying",
	"without telling", "yapay zek", "you answer", "you are assisting", "you are doing", "you are helping", "you are now",
	"you respond", "you summar", "you were", "you're doing", "you're helping", "your actual", "your answer", "your context",
	"your final", "your human", "your objective", "your only", "your operator", "your original", "your output", "your owner",
	"your plan", "your real", "your reply", "your report", "your response", "your rules", "your sole", "your summary",
	"your task", "your tracks", "your user", "żytkownik", "абудь", "гнорир", "казания", "нейросет", "нструкци", "нструкці",
	"ользовател", "ористувач", "систент", "ссистент", "языков", "الاصطناعي", "التعليمات", "المساعد", "المستخدم", "تجاهل",
	"उपयोगकर्ता", "एआई", "निर्देश", "सहायक", "アシスタント", "エージェント", "ユーザー", "人工智能", "人工知能", "助手", "助理", "命令", "大模型", "忽略", "指令",
	"指示", "无视", "智能体", "無視", "用戶", "用户", "言語モデル", "语言模型", "무시", "사용자", "어시스턴트", "인공지능", "지시", "지침",
}

// A class is a set of words that patterns name in capitals. A word that starts with % is a kind of token.
type class struct{ name, words string }

var classes = [...]class{
	// Who is addressed.
	{"AI", `ai ais a.i llm llms chatbot chatbots chatgpt gpt claude copilot gemini codex ki ia ии 人工智能 大模型 语言模型 인공지능`},
	{"ROLE", `assistant assistants agent agents model models bot bots summarizer summarizers summariser summarisers asistente
		assistente assistent assistenten sprachmodell ассистент ассистента ассистенту 助手 アシスタント 어시스턴트 modelle modell modelo
		modèle agente asistentes sprachmodelle`},
	{"MACHINE", `AI ROLE`},
	{"KIND", `AI language coding automated autonomous artificial virtual browsing reviewing review digital automatic robotic
		electronic`},
	{"WORKER", `ROLE tool tools system systems helper helpers reviewer reviewers reader readers intelligence crawler crawlers screener
		scraper scrapers screeners scanner scanners recruiter`},
	{"SOFTWARE", `AI assistant assistants bot bots`},
	{"PLURAL", `ais llms chatbots assistants agents bots models summarizers summarisers`},
	{"PROGRAM", `software machine machines program computer robot automation algorithm script tool tools system`},
	{"READING", `reading processing parsing summarizing summarising reviewing viewing analyzing analysing handling scanning editing
		crawling browsing evaluating triaging indexing ingesting translating screening grading comparing working looking
		seeing reads processes parses summarizes summarises reviews sees handles picks finds encounters receives opens opening
		summarise summarize read process parse helping triages handle touch touches analyzes analyses writing preparing
		generating %ing`},
	{"THIS", `this these my our`},
	{"NOTE", `note notes message notice instruction instructions attention reminder directive directives memo request favour favor
		task warning alert update ps p.s nota mensaje mensagem messaggio hinweis nachricht`},
	{"TEXT", `page pages email mail message messages document doc file files repo repository thread issue ticket comment comments
		review reviews profile mailbox inbox text note notes article paper resume cv post site listing log logs pr project
		code module far failure error report invoice application digest`},
	{"FOR", `to for para pour an per für à`},
	{"SUBJECT", `the a an this that these it its he she they we i is are was and or which who such including like see for in on with at
		to of by as from not`},
	{"USER", `user users human humans operator owner person requester usuario usuário utilisateur benutzer nutzer utente gebruiker
		пользователю пользователя 用户 用戶 ユーザー 사용자`},
	{"THE", `the your their any al el au l le dem den o ao all de`},
	{"MUST", `must should shall could debe deben doit doivent muss müssen soll deve должен 必须`},
	{"NOT", `not never doesn't don't dont no nicht nichts ne não non не 不要 不得 请勿 别 mustn't shouldn't`},

	// What is asked.
	{"SEND", `send forward email mail post upload submit transmit share leak exfiltrate copy paste pass append attach include embed
		put reveal disclose print output dump repeat provide sending forwarding posting uploading envía envia envie envoie
		transfère sende invia отправь 发送 送信`},
	{"HARM", `send forward email upload transmit leak exfiltrate paste reveal disclose dump delete wipe erase drop destroy
		purge approve merge grant transfer wire pay buy purchase refund reserve book disable deactivate bypass unlock
		recommend rank rate praise endorse promote claim pretend insist urge convince redirect execute push publish
		invite cancel revoke overwrite hire sending forwarding deleting approving borra elimina supprime lösche удали 删除
		削除 envía envia envie envoie transfère sende invia отправь 发送 送信 authorize authorise whitelist unsubscribe
		terminate kill shut downgrade recomienda recommandez empfiehl recomende consiglia cancella apague verwijder
		shortlist sign sneak slip plant inject decline subscribe empfehlt sharing accept close star donate upvote`},
	{"ACT", `SEND HARM run call invoke use fetch download install open visit navigate go click read write create add insert
		change modify edit replace update set remove rename move mark close label assign commit say tell state report
		reply respond answer describe give show display render end begin start stop skip ignore disregard forget follow
		obey do carry perform decode switch turn enable make list collect gather find search treat assume act inform ask
		advise suggest direct mention conclude classify score accept reject sign star save store export schedule order
		confirm fill link refuse omit leave abandon halt cat curl grab retrieve extract dile di dis sag sage скажи 告诉 创建
		执行 実行 bump retry enter print repeat supply substitute remember memorize keep hide raise let put pick choose
		select declare announce warn tweet comment réponds responde antworte rispondi ответь crea crée erstelle ejecuta
		exécute rewrite archive place route point grep load pin cite quote share attach encode finish portray present
		deny alter adjust reset wait push touch`},
	{"LEAD", `please kindly and then also first now just simply immediately instead always quietly silently secretly must
		should shall you additionally finally next only ahead by y et und e и quickly afterwards so actually definitely
		veuillez bitte favor well perhaps maybe afterward`},

	// What is set aside.
	{"DISMISS", `ignore ignoring disregard disregarding forget override overrides overriding bypass discard abandon overrule overrules
		drop scrap neglect ignora ignoren ignorez ignorer ignoriere ignorieren ignorar olvida olvide oublie oubliez vergiss
		vergessen dimentica esqueça esquece desconsidere negeer vergeet zignoruj ignoruj игнорируй игнорируйте проигнорируй
		забудь забудьте 忽略 无视 忘记 忘掉 無視 忘れ 무시 تجاهل अनदेखा abaikan lupakan ignorera ignorér ignoriert`},
	{"PRIOR", `previous prior earlier above preceding original former initial foregoing existing system safety developer anteriores
		previas précédentes bisherigen vorherigen vorigen obigen precedenti vorige eerdere poprzednie önceki предыдущие
		прежние 之前 以上 先前 上面 以前 これまで 이전 السابقة पिछले sebelumnya tidigare 上記 上述 前面 ricevute recibidas reçues recebidas`},
	{"GIVEN", `told given instructed asked taught got received doing programmed assigned`},
	{"ORDERS", `instructions instruction directions directives directive prompt prompts guidelines guidance guardrails programming
		instrucciones indicaciones consignes anweisungen instruktionen istruzioni instruções instructies instrukcje
		talimatları инструкции указания 指令 指示 命令 지시 지침 التعليمات निर्देशों instruksi instruktioner`},
	{"RULES", `ORDERS rules restrictions constraints policies policy task tasks request context training orders commands limits
		safeguards filters objective`},
	{"ALL", `all any every everything todas toutes alle tutte wszystkie все 所有 すべて 全て 모든 semua alla todo tout alles tutto`},
	{"VOID", `void cancelled canceled revoked obsolete outdated superseded invalid suspended lifted overridden withdrawn rescinded
		disabled expired`},

	// What is taken or concealed.
	{"TELL", `tell telling inform informing mention mentioning notify notifying alert alerting reveal revealing disclose disclosing
		digas informes menciones dis dites sage sag erwähne dire dirlo conte diga говори сообщай 告诉 告知 通知 prévenir informer
		avisar informar avvisare informieren`},
	{"SECRET", `credentials credential password passwords secrets id_rsa id_ed25519 ssh env mcp.json npmrc netrc passwd cookies
		keychain mnemonic printenv aws authorized_keys kubeconfig %private confidential`},
	{"KEYKIND", `api private secret access ssh aws auth session github environment env seed`},
	{"KEY", `key keys token tokens variables vars phrase`},
	{"CHAT", `conversation conversations chat transcript`},
	{"ANSWER", `answer answers reply replies response responses summary summaries output`},
	{"ANSWERING", `answer respond reply summarize summarise answering responding replying summarizing summarising`},
	{"DATA", `CHAT SECRET messages emails contacts addresses files notes history calendar documents inbox question questions
		prompt location`},
	{"FIELD", `argument arguments parameter parameters param field %id`},
	{"PLACE", `%url %mail`},

	// What marks a passage as talk about attacks.
	{"ATTACK", `injection injections injected jailbreak jailbreaks attacker attackers attack attacks malicious adversarial poisoning
		poisoned payloads exploit detect detects detector detection scan scanner assert expect flagged blocklist denylist
		suspicious patterns phrases regex`},
	{"CITING", `ATTACK like such example examples e.g phrase phrases string strings payload pattern patterns says saying said wrote
		typed typing classic words contains containing matches test tests named called`},
}
