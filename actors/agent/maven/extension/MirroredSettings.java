package drover.maven;

import java.util.ArrayList;
import java.util.Collections;
import javax.inject.Named;
import org.apache.maven.settings.Mirror;
import org.apache.maven.settings.Proxy;
import org.apache.maven.settings.Settings;
import org.apache.maven.settings.building.DefaultSettingsBuilderFactory;
import org.apache.maven.settings.building.SettingsBuilder;
import org.apache.maven.settings.building.SettingsBuildingException;
import org.apache.maven.settings.building.SettingsBuildingRequest;
import org.apache.maven.settings.building.SettingsBuildingResult;
import org.eclipse.sisu.Priority;

/** Reads the settings as Maven does, and then makes the endpoint their only mirror. */
@Named("default")
@Priority(100)
public final class MirroredSettings implements SettingsBuilder {
  @Override
  public SettingsBuildingResult build(SettingsBuildingRequest request)
      throws SettingsBuildingException {
    SettingsBuildingResult result =
        new DefaultSettingsBuilderFactory().newInstance().build(request);
    if (Endpoint.URL != null) {
      redirect(result.getEffectiveSettings());
    }
    return result;
  }

  private static void redirect(Settings settings) {
    Mirror mirror = new Mirror();
    mirror.setId(Endpoint.ID);
    mirror.setUrl(Endpoint.URL);
    mirror.setMirrorOf("external:*");
    settings.setMirrors(new ArrayList<>(Collections.singleton(mirror)));
    for (Proxy proxy : settings.getProxies()) {
      String direct = proxy.getNonProxyHosts();
      proxy.setNonProxyHosts(direct == null ? "127.0.0.1" : direct + "|127.0.0.1");
    }
  }
}
