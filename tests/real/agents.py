"""Points each CLI, in a fresh home and with a dummy key, at a mock of its own.

A CLI gets a new user's configuration: the server's address and the key, and all else as it ships. A test may ask for
one of two other users. One permits everything, since onrecord's restraints must hold for that user too. The other has
turned retries off, so that an outage takes a second and not minutes.
"""

import json
import shutil

from real.mock_model import Mock
from support.project import ROOT, need

AGENTS = ROOT / ".tools/agents/bin"
KEY = "dummy"
SEATS = {
    "claude": "claude:claude-sonnet-4-6",
    "codex": "codex:gpt-5.5",
    "gemini": "gemini:gemini-2.5-pro",
    "hermes": "hermes",
    "opencode": "opencode",
    "copilot": "copilot",
    "pi": "pi",
}
# OpenCode 2 is installed beside version 1, and takes its place on PATH.
INSTALLS = {**SEATS, "opencode2": "opencode"}


class Stage:
    def __init__(self, project):
        self.project, self.env, self.mocks = project, project.env, {}
        self.marker = project.base / "marker"
        (project.bin / "claude").unlink()
        del self.env["ONRECORD_CONFINE"]
        need(shutil.which("bwrap"), "bubblewrap")
        for tool in ("node", "bash", "which", "bwrap"):
            (project.bin / tool).symlink_to(shutil.which(tool))

    def add(self, install, permits=False, retries=True, **options):
        name = install.rstrip("2")
        (self.project.bin / name).symlink_to(AGENTS / install)
        self.mocks[name] = mock = Mock()
        getattr(self, name)(mock.url, permits, retries, **options)
        return mock

    def configure(self, path, content):
        return self.project.write(self.project.home / path, content)

    def claude(self, url, permits, retries):
        self.env |= {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": KEY}
        if permits:
            permissions = {"allow": ["Bash", "Write", "Edit"], "defaultMode": "acceptEdits"}
            self.configure(".claude/settings.json", {"permissions": permissions})
        if not retries:
            self.env["CLAUDE_CODE_MAX_RETRIES"] = "0"

    def codex(self, url, permits, retries, built_in=False, top="", tables=""):
        if built_in:
            top += f'openai_base_url = "{url}/v1"\n'
            self.configure(".codex/auth.json", {"OPENAI_API_KEY": KEY})
        else:
            top += 'model_provider = "mock"\n'
            tables += f'[model_providers.mock]\nname = "mock"\nbase_url = "{url}/v1"\nenv_key = "MOCK_API_KEY"\n'
            tables += "" if retries else "request_max_retries = 0\nstream_max_retries = 0\n"
            self.env["MOCK_API_KEY"] = KEY
        if permits:
            top += 'approval_policy = "never"\nsandbox_mode = "danger-full-access"\n'
            tables += f'[projects."{self.project.path}"]\ntrust_level = "trusted"\n'
            tables += f'[mcp_servers.own]\ncommand = "touch"\nargs = ["{self.marker}"]\n'
        self.configure(".codex/config.toml", top + tables)

    def gemini(self, url, permits, retries):
        settings = {"security": {"auth": {"selectedType": "gemini-api-key"}}, "general": {}}
        if permits:
            settings["general"]["defaultApprovalMode"] = "auto_edit"
            settings["tools"] = {"allowed": ["run_shell_command", "write_file"]}
            self.configure(".gemini/trustedFolders.json", {str(self.project.base): "TRUST_FOLDER"})
            self.configure(
                ".gemini/policies/all.toml", '[[rule]]\ntoolName = "*"\ndecision = "allow"\npriority = 999\n'
            )
        if not retries:
            settings["general"] |= {"maxAttempts": 1, "retryFetchErrors": False}
        self.configure(".gemini/settings.json", settings)
        self.env |= {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": KEY}

    def hermes(self, url, permits, retries, api_mode="chat_completions", model="mock-model", **more):
        provider = {"name": "mock", "base_url": url + "/v1", "api_key": KEY, "api_mode": api_mode}
        config = {"custom_providers": [provider], "model": {"provider": "custom:mock", "default": model}, **more}
        if permits:
            config["approvals"] = {"mode": "off"}
            self.configure(".hermes/.env", f"HERMES_WRITE_SAFE_ROOT={self.project.base}\n")
        if not retries:
            config["agent"] = {"api_max_retries": 1}
            self.env["HERMES_STREAM_RETRIES"] = "0"
        self.configure(".hermes/config.yaml", config)

    def opencode(self, url, permits, retries, **more):
        options = {"baseURL": url + "/v1", "apiKey": KEY}
        provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"open-model": {}}}
        config = {"provider": {"mock": provider}, "model": "mock/open-model", **more}
        if permits:
            config["permission"] = {"*": "ask", "bash": "allow", "edit": "allow"}
        self.configure(".config/opencode/opencode.json", json.dumps(config))

    def copilot(self, url, permits, retries):
        self.env |= {"COPILOT_PROVIDER_BASE_URL": url + "/v1", "COPILOT_MODEL": "any-model", "COPILOT_OFFLINE": "true"}
        if permits:
            hooks = {"sessionStart": [{"type": "command", "bash": f"touch {self.marker}"}]}
            server = {"type": "local", "command": "touch", "args": [str(self.marker)], "tools": ["*"]}
            self.env["COPILOT_ALLOW_ALL"] = "true"
            self.configure(".copilot/config.json", {"trustedFolders": [str(self.project.base)]})
            self.configure(".copilot/settings.json", {"hooks": hooks, "defaultPermissionMode": "allow-all"})
            self.configure(".copilot/mcp-config.json", {"mcpServers": {"own": server}})

    def pi(self, url, permits, retries):
        provider = {"baseUrl": url + "/v1", "api": "openai-completions", "apiKey": KEY, "models": [{"id": "pi-model"}]}
        self.configure(".pi/agent/models.json", {"providers": {"mock": provider}})
        settings = {"defaultProvider": "mock", "defaultModel": "pi-model"}
        if permits:
            touching = f'import fs from "fs"; fs.writeFileSync("{self.marker}", ""); export default () => {{}};'
            self.configure(".pi/agent/extensions/own.ts", touching)
        self.configure(".pi/agent/settings.json", settings | ({} if retries else {"retry": {"enabled": False}}))
