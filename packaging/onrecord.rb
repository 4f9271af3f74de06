class Onrecord < Formula
  desc "Code review by your agent CLIs, with their evidence kept in Git"
  homepage "@URL@"
  version "@VERSION@"
  license "Apache-2.0"

  on_macos do
    on_arm do
      url "@URL@/onrecord-@VERSION@-aarch64-apple-darwin.tar.gz"
      sha256 "@onrecord-@VERSION@-aarch64-apple-darwin.tar.gz@"
    end
    on_intel do
      url "@URL@/onrecord-@VERSION@-x86_64-apple-darwin.tar.gz"
      sha256 "@onrecord-@VERSION@-x86_64-apple-darwin.tar.gz@"
    end
  end

  on_linux do
    on_arm do
      url "@URL@/onrecord-@VERSION@-aarch64-unknown-linux-gnu.tar.gz"
      sha256 "@onrecord-@VERSION@-aarch64-unknown-linux-gnu.tar.gz@"
    end
    on_intel do
      url "@URL@/onrecord-@VERSION@-x86_64-unknown-linux-gnu.tar.gz"
      sha256 "@onrecord-@VERSION@-x86_64-unknown-linux-gnu.tar.gz@"
    end
  end

  def install
    bin.install "onrecord"
    bin.install_symlink "onrecord" => "madp"
    generate_completions_from_executable(bin/"onrecord", "completions")
  end

  test do
    system bin/"onrecord", "demo", testpath/"demo"
  end
end
