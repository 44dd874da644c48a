fn main() -> std::process::ExitCode {
    aireversi_tour::cli::main(std::env::args_os())
}
