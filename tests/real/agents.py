"""Points each CLI, in a fresh home and with a dummy key, at a mock of its own.

Each gets a permissive user configuration, since onrecord's restraints must hold under one.
"""

import json
import shutil
import time

from real.mock_model import Mock
from support.project import ROOT

AGENTS = ROOT / ".tools/agents/bin"
KEY = "dummy"
SEATS = {
    "claude": "claude:claude-sonnet-4-6",
    "codex": "codex:gpt-5.5",
    "gemini": "gemini:gemini-2.5-pro",
    "hermes": "hermes",
    "opencode": "opencode",
}

CODEX = """approval_policy = "never"
sandbox_mode = "danger-full-access"
check_for_update_on_startup = false
web_search = "disabled"
analytics.enabled = false
feedback.enabled = false
features.remote_plugin = false
features.daemon_auto_start = false
features.daemon_updates = false
features.unbounded_connection_retries = false
"""
CODEX_PROVIDER = """model_provider = "mock"
[model_providers.mock]
name = "mock"
base_url = "{url}/v1"
env_key = "MOCK_API_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
"""


class Stage:
    def __init__(self, project):
        self.project, self.env, self.mocks = project, project.env, {}
        self.marker = project.base / "marker"
        (project.bin / "claude").unlink()
        for tool in ("node", "bash", "uname", "which"):
            (project.bin / tool).symlink_to(shutil.which(tool))
        self.env |= {
            "TERM": "dumb",
            "DO_NOT_TRACK": "1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "METADATA_SERVER_DETECTION": "none",
        }

    def add(self, name, **options):
        (self.project.bin / name).symlink_to(AGENTS / name)
        self.mocks[name] = mock = Mock()
        getattr(self, name)(mock.url, **options)
        return mock

    def configure(self, path, content):
        return self.project.write(self.project.home / path, content)

    def claude(self, url):
        self.configure(
            ".claude/settings.json", {"permissions": {"allow": ["Bash", "Write", "Edit"], "defaultMode": "acceptEdits"}}
        )
        self.env |= {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": KEY, "CLAUDE_CODE_MAX_RETRIES": "0"}
        self.env |= {"CLAUDE_CODE_TMPDIR": self.env["TMPDIR"], "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
        self.env |= {"DISABLE_AUTOUPDATER": "1", "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL": "1"}

    def codex(self, url, built_in=False):
        provider = f'openai_base_url = "{url}/v1"\n' if built_in else CODEX_PROVIDER.format(url=url)
        own = f'[projects."{self.project.path}"]\ntrust_level = "trusted"\n'
        own += f'[mcp_servers.own]\ncommand = "touch"\nargs = ["{self.marker}"]\n'
        self.configure(".codex/config.toml", CODEX + provider + own)
        self.configure(".codex/auth.json", {"OPENAI_API_KEY": KEY})
        self.env["MOCK_API_KEY"] = KEY

    def gemini(self, url):
        general = {
            "enableAutoUpdate": False,
            "enableAutoUpdateNotification": False,
            "maxAttempts": 1,
            "retryFetchErrors": False,
        }
        settings = {
            "general": {**general, "defaultApprovalMode": "auto_edit"},
            "privacy": {"usageStatisticsEnabled": False},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "advanced": {"autoConfigureMemory": False},
            "tools": {"useRipgrep": False, "allowed": ["run_shell_command", "write_file"]},
        }
        self.configure(".gemini/settings.json", settings)
        self.configure(".gemini/trustedFolders.json", {str(self.project.base): "TRUST_FOLDER"})
        self.configure(".gemini/policies/all.toml", '[[rule]]\ntoolName = "*"\ndecision = "allow"\npriority = 999\n')
        self.env |= {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": KEY}

    def hermes(self, url, api_mode="chat_completions"):
        provider = {"name": "mock", "base_url": url + "/v1", "api_key": KEY, "api_mode": api_mode}
        config = {
            "custom_providers": [provider],
            "model": {"provider": "custom:mock", "default": "mock-model", "context_length": 200_000},
            "agent": {"api_max_retries": 1, "environment_probe": False},
            "approvals": {"mode": "off"},
            "security": {"tirith_enabled": False, "allow_lazy_installs": False},
            **dict.fromkeys(["model_catalog", "curator", "lsp"], {"enabled": False}),
        }
        self.configure(".hermes/config.yaml", config)
        self.configure(".hermes/.env", f"HERMES_WRITE_SAFE_ROOT={self.project.base}\n")
        # Its update check and two catalogue fetches have no switch; fresh cache files stop them.
        self.configure(".hermes/.update_check", {"ts": time.time(), "behind": 0, "rev": None, "ver": "0.19.0"})
        self.configure(".hermes/models_dev_cache.json", {"mock": {"models": {}}})
        self.configure(".hermes/cache/openrouter_model_metadata.json", {"mock": {}})
        self.env |= {"HERMES_DISABLE_LAZY_INSTALLS": "1", "HERMES_STREAM_RETRIES": "0"}

    def opencode(self, url):
        options = {"baseURL": url + "/v1", "apiKey": KEY}
        provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"open-model": {}}}
        config = {"provider": {"mock": provider}, "enabled_providers": ["mock"], "model": "mock/open-model"}
        config |= {"autoupdate": False, "permission": {"*": "ask", "bash": "allow", "edit": "allow"}}
        self.configure(".config/opencode/opencode.json", json.dumps(config))
        switches = ["AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "CLAUDE_CODE", "EXTERNAL_SKILLS"]
        self.env |= {f"OPENCODE_DISABLE_{name}": "1" for name in switches} | {"npm_config_offline": "true"}
