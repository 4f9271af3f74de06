#!/usr/bin/env node
import { addon, executable } from "../addon.js";

process.exitCode = addon.runCommand(["madp", ...process.argv.slice(2)], executable);
