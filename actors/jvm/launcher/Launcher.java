package drover.launcher;

import java.io.File;
import java.io.IOException;
import java.lang.instrument.Instrumentation;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;

/**
 * Lets a JVM run on jars that are still arriving, with the JDK's own class loaders.
 *
 * <p>It runs before the program's main class. Whatever fails here is left undone, and one line says
 * so. The JVM then opens each placeholder itself, and waits there until the whole jar has come.
 *
 * <p>No class here uses lambdas, whose first use would slow every start.
 */
public final class Launcher {
  private Launcher() {}

  /** Is called by the JVM, with the step's folder. */
  public static void premain(String stepFolder, Instrumentation instrumentation) {
    if (Launcher.class.getClassLoader() != null) {
      return; // A child JVM took only some of the options, and shares this loader with its program.
    }
    File folder = new File(stepFolder);
    File link = new File(folder, "launcher.jar");
    boolean isFirst = false;
    boolean steers = false;
    Plan plan = null;
    try {
      // The pipes serve one JVM. A child that inherits the options waits for whole jars instead.
      isFirst = folder.canWrite() && new File(folder, "claimed").createNewFile();
      plan = new Plan(new File(folder, "plan"));
      Internals.open(instrumentation);
      SearchPath.adjust(link.getCanonicalFile(), plan.detours);
      steers = true;
      if (isFirst && !plan.jars.isEmpty()) {
        ZipSources sources = new ZipSources();
        Cache cache = new Cache(folder);
        for (Plan.Jar jar : plan.jars) {
          sources.stream(jar, cache);
        }
      }
    } catch (Exception | LinkageError | InternalError failure) {
      if (isFirst) { // A child's output may be its parent's input.
        moveAway(link.toPath());
        report(failure, steers ? null : plan);
      }
    }
  }

  /**
   * The application loader has the link's target last on its path, and skips it if it is gone. The
   * link's own name stays good for child JVMs.
   */
  private static void moveAway(Path link) {
    try {
      Files.move(link.toRealPath(), link, StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException stuck) {
      return; // Then the program can find one more manifest, after all of its own.
    }
  }

  /** {@code unsteered} is the plan if its detours aren't taken, or else null. */
  private static void report(Throwable failure, Plan unsteered) {
    StringBuilder line = new StringBuilder("[drover] The launcher doesn't work on Java ");
    line.append(System.getProperty("java.version")).append(" (").append(failure);
    line.append("), so this step waits for whole jars");
    if (unsteered != null) {
      for (String path : unsteered.detours.keySet()) {
        if (new File(path).exists()) {
          line.append("; a signed jar's manifest leads to this agent's own ").append(path);
        }
      }
    }
    System.err.println(line.toString().replace('\n', ' '));
  }
}
