package drover.launcher;

import java.io.File;
import java.lang.instrument.Instrumentation;

/**
 * Lets a JVM run on jars that are still arriving, with the JDK's own class loaders.
 *
 * <p>It runs before the program's main class. Whatever fails here is left undone, silently: the
 * JVM then opens the placeholder itself, and waits there until the whole jar has come.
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
    try {
      File folder = new File(stepFolder);
      Plan plan = new Plan(new File(folder, "plan"));
      Internals.open(instrumentation);
      SearchPath.adjust(new File(folder, "launcher.jar"), plan.detours);
      // The pipes serve one JVM. A child that inherits the options waits for whole jars instead.
      if (!plan.jars.isEmpty() && new File(folder, "claimed").createNewFile()) {
        ZipSources sources = new ZipSources();
        Cache cache = new Cache(folder);
        for (Plan.Jar jar : plan.jars) {
          sources.stream(jar, cache);
        }
      }
    } catch (Exception | LinkageError unknownJdk) {
      return;
    }
  }
}
